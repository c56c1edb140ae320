"""What a model is made of: specifications, counts, scores and options. Data only."""
