"""Scores and backtests of a bundle over a past period."""
