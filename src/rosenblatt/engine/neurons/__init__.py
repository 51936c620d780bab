"""The linear and the logistic neuron, whose weights are solved for the least penalised loss."""
