"""Earthquakes on record: taking them in, revising them and giving them back."""
