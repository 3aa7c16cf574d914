"""Spans as tags on words, and back."""
