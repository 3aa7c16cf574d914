"""Reads and audits labelled images."""
