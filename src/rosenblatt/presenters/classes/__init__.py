"""The presenter of classes."""
