"""The task "labels", in which a row has any number of labels. ``tasks/labels.py`` is about classes."""
