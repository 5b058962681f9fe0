"""Fits the models that `app` serves, and scores them."""
