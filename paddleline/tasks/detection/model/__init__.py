"""Detectors, made of shared parts: a backbone, a neck, a head, an assigner and losses."""
