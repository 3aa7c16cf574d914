"""One module per benchmark. Its docstring is its method, and `measure` yields its table's rows."""
