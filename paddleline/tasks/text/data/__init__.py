"""Texts as they are packed, tokenized and batched."""
