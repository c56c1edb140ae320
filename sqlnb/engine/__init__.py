"""Connections, templates and dialects: how SQL is written and run."""
