"""The learning rules as a textbook states them, in fractions. Start at ``perceptron``, then ``backprop``."""
