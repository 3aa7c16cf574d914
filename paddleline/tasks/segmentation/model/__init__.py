"""Networks that give logits for each cell of an image, and their losses."""

TRACEABLE = True  # no network here decides in Python what a trace would freeze
