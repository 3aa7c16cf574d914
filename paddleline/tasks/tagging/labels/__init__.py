"""Texts with spans, from CoNLL and from labelling tools' JSON."""
