"""From a file, name or AnnData to a checked Dataset: counts, labels, markers."""
