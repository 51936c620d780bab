"""Exercise sheets: ``kinds`` lists the kinds of problem, and ``drawing`` draws each sheet's numbers."""
