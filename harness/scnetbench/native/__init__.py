"""One multilevel optimiser, for modularity and for the map equation."""
