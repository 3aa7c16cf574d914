"""DCGAN, and its conditional form."""

TRACEABLE = True  # no network here decides in Python what a trace would freeze
