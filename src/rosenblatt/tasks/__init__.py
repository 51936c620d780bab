"""What a model predicts. ``task.py`` is the interface, and ``registry.py`` lists the tasks.

Each task has a folder here. How its results are worded, drawn and exported is under ``presenters``.
"""
