"""What users hold: `Fit`, `JointFit` and `Interval`, and the functions that make them."""
