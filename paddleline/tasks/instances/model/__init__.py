"""Detectors with a head that draws each object's mask within its box."""
