"""Turns an image into another: cleaner, larger, in another style, or with an attribute changed."""

TASK = PAIRED = "image_to_image"
DOMAINS = "domain_transfer"
ATTRIBUTES = "attribute_editing"
KINDS = (PAIRED, DOMAINS, ATTRIBUTES)

RESIDUAL = "residual"  # the family that restores
PIX2PIX = "pix2pix"
