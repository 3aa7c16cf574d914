"""Typed params, a module per section of params.yaml."""
