"""What to expect in an earthquake's aftershock zone: a view of the forecast, for the public."""
