"""Named spans of characters in a text, such as entities."""

TASK = "tagging"
BUILDS_ON = "text"
