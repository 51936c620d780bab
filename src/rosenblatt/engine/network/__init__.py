"""The multilayer perceptron: layers of ReLUs, trained by backpropagation in float32."""
