"""Models as tables in the schema nb_<name>."""
