"""Labelled texts, in the forms that users keep them in."""
