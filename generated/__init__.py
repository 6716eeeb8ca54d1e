"""Written by `halfmax generate`."""
