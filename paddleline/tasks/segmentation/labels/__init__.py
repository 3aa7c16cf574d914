"""Finds each image's mask, and what the masks' values mean."""
