"""Accuracy, latency and the report."""
