"""Mixed-effects fits, by the marginal likelihood itself.

variation (what varies) → chart (the estimated parameters) → modes, rules → marginal (the likelihood) → descent → search
→ estimate (errors and statuses) → quantities, profile; and from an estimate: subjects, residuals, simulation.
"""
