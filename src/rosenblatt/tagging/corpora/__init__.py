"""Reading files of tagged sentences, and writing them again with new tags. Start at ``reading.py``.

``opening.py`` opens a file as one of the two classes in ``corpus.py``:

- Lines of text. ``line_format.py`` guesses their format, ``columns.py`` picks the columns of tokens and tags,
  ``line_file.py`` reads the sentences, and ``rewriting.py`` writes them back.
- JSON. ``json_records.py`` reads the records, and ``json_spans.py`` turns their spans into tags.
"""
