"""Each family is a choice of parts, with its way from the head's rows to boxes and losses."""
