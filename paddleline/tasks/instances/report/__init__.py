"""A detector's sections of the report, judged by the masks."""
