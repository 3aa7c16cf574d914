"""Layouts of public data sets and labelling tools, rebuilt small."""
