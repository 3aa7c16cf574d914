"""Pruning to a budget."""
