"""The learning algorithms, each with the state that it trains."""
