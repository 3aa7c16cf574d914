"""The report's sections on classes, confusions and mistakes."""
