"""Writes four digits backwards, one at a time.

Its bundle holds an encoder and a decoder's step, and validation runs the loop that a bundle does.
"""

BUILDS_ON = "signals"
