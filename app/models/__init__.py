"""Evaluation of fitted models. Training and serving both forecast through this package."""
