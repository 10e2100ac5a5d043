"""T and B at a batch of draws, and what follows from them: responses, `moments` and calibration `restrictions`."""

from dsge.solution.labelled import Batch, Solution, lag_label

__all__ = ["Batch", "Solution", "lag_label"]
