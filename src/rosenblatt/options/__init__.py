"""The options of the commands that work on tables, each declared once.

An option is a field of a dataclass in ``groups`` or ``commands``. The command's flag, the function's keyword,
the estimator's parameter and the help of all three are made from that field, as ``declaring`` describes.
"""
