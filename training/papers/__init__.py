"""The two papers that Quakecast starts from, reproduced beside controls."""
