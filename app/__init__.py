"""The Quakecast service: it evaluates what `training` fitted."""
