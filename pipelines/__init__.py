"""Preprocessing steps, network builders, presets and built-in grids."""
