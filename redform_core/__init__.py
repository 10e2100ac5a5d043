"""What `samplers`, `dsge` and `gsa` share. Its parts can be read in any order.

`compiled` and `parallel` run the hot loops, `storage` and `tables` write and read files, and `options`, `values` and
`errors` check what a user asks for.
"""

__version__ = "0.5.0"
