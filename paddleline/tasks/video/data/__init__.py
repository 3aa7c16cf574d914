"""Clips as they are packed, sampled and augmented."""
