"""One Levenberg-Marquardt solver over SIMD lanes, and the scan that gives it starts. It knows no model."""
