"""A region's model tree."""
