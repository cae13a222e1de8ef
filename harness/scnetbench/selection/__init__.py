"""Picking clusters without labels: what ``choose`` and ``recommend`` add to a run of a grid."""
