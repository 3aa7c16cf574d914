"""Losses, and linear probes."""
