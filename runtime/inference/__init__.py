"""From data to estimates, profiles and intervals, by posing problems to the solver."""
