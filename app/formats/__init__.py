"""Catalog files: bytes to events and back. Units are converted here."""
