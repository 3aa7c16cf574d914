"""The report's sections for text."""
