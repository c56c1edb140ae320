"""From rows to counts, and arithmetic on counts."""
