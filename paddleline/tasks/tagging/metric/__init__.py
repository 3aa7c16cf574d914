"""F1 over whole spans."""
