"""Running the service: its commands, probes and metrics."""
