"""Solves the differential equations that generated kernels declare, with their sensitivities, a subject to a lane.

`path.py` is the door. `course.py` goes from record to record, `doses.py` from dose to dose, and between two doses
`exact.py` or `integrate.py` moves the states. `plan.py` says where everything is kept.
"""
