"""Whole runs of a rule: checking the user's input, taking the steps, and laying them out as a table.

A *setup* holds all that a run depends on. ``neuron_setup`` and ``network_setup`` build one from arrays, and
``from_data`` from a file. ``neuron_run`` and ``network_run`` take its steps, and ``worktable`` names their
cells.
"""
