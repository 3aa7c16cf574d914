"""A segmenter's sections of the report."""
