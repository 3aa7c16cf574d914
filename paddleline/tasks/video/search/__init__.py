"""Ranks backbones and numbers of frames."""
