"""The linear and the logistic neuron, which are solved to their least penalised loss."""
