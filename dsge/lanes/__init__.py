"""Linear algebra inside kernels, on several draws at once: one in each lane of a vector register.

`number` is the type, `matrices` moves draws in and out and multiplies, and `elimination` and `covariances` solve.
`threads` shares the draws of one call among the cores.
"""
