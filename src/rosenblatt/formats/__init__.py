"""Bytes in and out: delimited text, workbooks, Parquet, JSON Lines, LIBSVM, CoNLL and the model file."""
