"""Chooses the samples to label next, and writes them for a labelling tool."""
