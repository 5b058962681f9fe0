"""What the subjects are measured against."""
