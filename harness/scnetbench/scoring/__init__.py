"""Scores of a partition against labels, markers and batches."""
