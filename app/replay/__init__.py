"""Playing a past sequence through the service."""
