"""The steady state of every draw.

Start with `finder`. It checks a closed form against the static `equations`, or else runs `newton` from the steady state
of the calibration, which `trust_region` finds from the file's guess. `unit_roots` chooses among a continuum of them.
`direction` solves the linear equations of each Newton step.
"""
