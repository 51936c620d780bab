"""Reading and writing files: delimited text, workbooks, Parquet, JSON, LIBSVM, CoNLL and the model file."""
