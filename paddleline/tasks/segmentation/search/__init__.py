"""Ranks backbones and input sizes for the default segmenter."""
