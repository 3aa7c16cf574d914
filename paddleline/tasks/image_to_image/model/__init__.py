"""Each family of generators, with what it learns from."""

TRACEABLE = True  # no network here decides in Python what a trace would freeze
