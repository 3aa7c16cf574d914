"""Packs images with their class ids, and makes batches of them."""
