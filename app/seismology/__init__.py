"""Seismology as plain functions: arrays in, values out."""
