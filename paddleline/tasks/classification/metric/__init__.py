"""Top-1, mean average precision and recall."""
