"""A model as SQL to run elsewhere."""
