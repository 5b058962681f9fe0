"""All SQL. Functions take a connection or a write transaction, and never commit."""
