"""Forecasts as they were issued, and their scores."""
