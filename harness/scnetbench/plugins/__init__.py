"""What a backend, step, score, file reader or named data set is, and how each is found."""
