"""One large problem, by eliminating each subject's block of parameters."""
