"""The verbs. Each imports what it needs when it runs, so that help is instant."""

from importlib import import_module

# Importing a module registers its verbs, and help lists them in this order.
for _module in ("train", "score", "case", "measure", "manage", "move"):
    import_module(f"{__name__}.{_module}")
