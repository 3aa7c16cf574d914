"""The loop that fits a model, and its parts."""
