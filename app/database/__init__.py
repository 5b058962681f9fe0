"""Connections, transactions, locks and migration. Each feature keeps its own SQL."""
