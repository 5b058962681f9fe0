"""A region's rules, and when they fired."""
