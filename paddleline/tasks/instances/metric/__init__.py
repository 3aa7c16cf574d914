"""COCO's mean average precision, by masks."""
