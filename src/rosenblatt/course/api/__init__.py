"""The course's public functions and classes."""
