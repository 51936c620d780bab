"""Reading files of tagged sentences, and writing them again with new tags. Start at ``reading.py``.

A file is either JSON (``json_records.py``, ``json_spans.py``) or lines of text (``line_file.py``).
"""
