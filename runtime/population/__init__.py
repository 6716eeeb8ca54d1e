"""Mixed-effects fits, by the marginal likelihood itself.

variation (what varies) → chart (the estimated parameters) → modes → frames, rules → marginal (the likelihood)
→ descent → search → estimate → quantities, profile. From an estimate: subjects, simulation, predictive.
"""
