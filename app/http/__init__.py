"""What all routes share: keys, limits, problems, paging and the server."""
