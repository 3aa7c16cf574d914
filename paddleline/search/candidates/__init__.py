"""Probes and times the candidates. It knows nothing of the budget, so a new one reuses it."""
