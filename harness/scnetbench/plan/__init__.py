"""From a grid file to the list of fits to run."""
