"""Classifies the nodes of one graph, which all splits share. A sample is a node's number.

A batch is one small graph of its nodes and their neighbours, so no input has an axis for samples.
"""

BUILDS_ON = "signals"
