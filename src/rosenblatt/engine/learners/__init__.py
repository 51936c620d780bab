"""The perceptrons and their relatives that learn row by row, each with the state that it trains."""
