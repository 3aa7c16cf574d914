"""Whole images: one class each, several classes each, or an embedding to search by."""

SINGLE_LABEL = "classification"
MULTI_LABEL = "multi_label"
RETRIEVAL = "retrieval"
KINDS = (SINGLE_LABEL, MULTI_LABEL, RETRIEVAL)  # as models and bundles record their task
