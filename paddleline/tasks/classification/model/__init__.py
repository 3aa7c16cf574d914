"""The classifier, its first weights and its losses."""
