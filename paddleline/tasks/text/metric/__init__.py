"""Top-1, or mean average precision."""
