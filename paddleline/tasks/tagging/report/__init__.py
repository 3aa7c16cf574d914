"""The report's sections for tagging."""
