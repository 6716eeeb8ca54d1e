"""How far a fit can be trusted.

criteria, diagnostics and goodness judge a curve's fit, and their joint_ namesakes a joint one, by the same tests in
residuals. nesting says whether one model contains another. activity tests a curve against a flat line, by the
distribution in null and with noise borrowed through log_variance. calibration finds a cutoff by simulation.
"""
