"""A detector's sections of the report."""
