"""The ways in without a model: a table of runs, a Python function, scikit-learn's conventions and SALib's."""
