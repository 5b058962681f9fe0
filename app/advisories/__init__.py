"""The aftershock advisory of one earthquake."""
