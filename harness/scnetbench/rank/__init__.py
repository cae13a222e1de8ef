"""From stored runs to ranked tables."""
