"""Ranks encoders by a linear head on their frozen features."""
