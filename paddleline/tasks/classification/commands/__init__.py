"""The commands that only this task has."""
