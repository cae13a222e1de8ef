"""Networks, and the neighbour search that they are built from."""
