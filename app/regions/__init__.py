"""Regions, and the bundles of models that they name."""
