"""What a data set's owner says of it: entries, problems and splits."""
