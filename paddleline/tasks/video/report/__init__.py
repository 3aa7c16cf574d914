"""The report's sections for video."""
