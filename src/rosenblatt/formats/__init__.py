"""Reading and writing files: delimited text, workbooks, Parquet, JSON, LIBSVM and the model file."""
