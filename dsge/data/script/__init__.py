"""The arrays that a MATLAB data script defines, worked out without running it.

`tokens` cuts the text into statements, `expressions` gives each right-hand side its value, `arrays` and `indexing` hold
MATLAB's rules for arrays, and `statements` keeps the variables.
"""
