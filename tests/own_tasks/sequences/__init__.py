"""A task that sees no pixels: the class of a short sequence of digits, one to a .seq file.

It has two inputs, two outputs and a metric that is no mean, so that the core can assume none of
classification's shapes.
"""
