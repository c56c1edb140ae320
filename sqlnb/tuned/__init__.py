"""`method="tuned"`: bins, groups, interactions and feature weights chosen from a sample."""
