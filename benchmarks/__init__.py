"""Each module but `harness` is a subject, whose `rows()` yields its measurements."""
