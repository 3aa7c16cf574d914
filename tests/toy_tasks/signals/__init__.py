"""Denoises a short signal. Its error is in millivolts, and it trains against a critic.

So its metric has a unit and should fall, and each batch has two updates by two optimizers. The
other toy tasks take over its reading of files: a sample is JSON, and so is its answer beside it.
"""
