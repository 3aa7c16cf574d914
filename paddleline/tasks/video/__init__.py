"""Whole clips: one class each, or several. Their labels are laid out as those of images are."""

TASK = "video"
MULTI_LABEL = "video_multi_label"
KINDS = (TASK, MULTI_LABEL)  # as models and bundles record their task
