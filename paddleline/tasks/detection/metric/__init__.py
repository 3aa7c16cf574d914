"""COCO's mean average precision."""
