"""The page, and what only the page asks for."""
