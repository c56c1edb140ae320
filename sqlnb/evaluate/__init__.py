"""Whether a model can be trusted: metrics, cross-validation and checks."""
