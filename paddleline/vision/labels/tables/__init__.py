"""Label files of every format, read as one kind of table."""
