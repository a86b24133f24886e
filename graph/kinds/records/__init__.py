"""Records: the rows that `classify` learns from."""
