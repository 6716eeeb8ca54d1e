"""Results in words, as tables and as HTML. Nothing here changes a number."""
