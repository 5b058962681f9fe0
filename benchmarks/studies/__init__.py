"""Long measurements behind the docs, which `make bench` leaves out."""
