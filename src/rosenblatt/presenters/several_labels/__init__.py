"""How the results of a model of several labels are worded and drawn."""
