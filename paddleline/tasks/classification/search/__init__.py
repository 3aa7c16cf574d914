"""Ranks pretrained networks by their frozen features."""
