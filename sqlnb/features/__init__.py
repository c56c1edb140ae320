"""What a model reads from a row, and how that is chosen."""
