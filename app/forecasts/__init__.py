"""What is coming in a region: the forecast and its views."""
