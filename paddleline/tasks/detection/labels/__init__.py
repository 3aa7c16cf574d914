"""Boxes as labelling tools export them, and their audit."""
