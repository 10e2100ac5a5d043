"""How result_format_4.nc was made. Never run this over it: a new format gets a new file."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gsa

folder = Path(sys.argv[1])
x = pd.DataFrame(np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 400), columns=["a", "b"])
gsa.analyze_table(x.assign(y=x.a * x.b), "y", log=False).save(folder)
(folder / "result.nc").rename(folder / "result_format_4.nc")
