"""Top-1 and mean average precision."""
