"""Running a plan in supervised worker processes."""
