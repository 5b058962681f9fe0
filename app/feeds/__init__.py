"""Following agencies' FDSN event services."""
