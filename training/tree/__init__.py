"""Fitting the model tree."""
