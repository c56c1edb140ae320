"""Trees and forests, and the cuts and rules that are learned from labels in the same way."""
