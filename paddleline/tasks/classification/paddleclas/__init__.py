"""Turns a PaddleClas config into params."""
