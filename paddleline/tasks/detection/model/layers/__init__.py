"""Necks and heads. Their forward passes decide nothing in Python, so they can be traced."""

TRACEABLE = True
