"""chooseR: subsamples, co-clustering silhouettes, their interval, and the choice of a setting."""
