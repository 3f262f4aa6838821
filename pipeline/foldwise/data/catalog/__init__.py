"""The data sets that are known by name, and the sources that their rows come from."""
