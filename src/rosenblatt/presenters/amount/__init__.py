"""The presenter of an amount."""
