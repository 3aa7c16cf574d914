"""Losses, and heads that are solved in closed form."""
