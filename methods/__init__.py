"""Clustering backends, one file each. Files that start with an underscore are their helpers."""
