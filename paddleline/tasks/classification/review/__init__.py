"""Finds the labels that are probably wrong."""
