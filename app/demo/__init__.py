"""The service on simulated events."""
