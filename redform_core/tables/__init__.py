"""The one reader and writer of tables: runs, chains and data.

Start at `reading`. A file (`delimited`, `workbook` with its `formulas`) becomes a `grid` of text, the table is found
in the grid (`layout`), and each of its `columns` gets a type, with `numbers` and `dates`. A `parquet` file has its
layout already. `large` is a quicker way to the same columns, for long files without surprises.
"""

from redform_core.tables.names import match_columns
from redform_core.tables.reading import read_table
from redform_core.tables.writing import write_csv

__all__ = ["match_columns", "read_table", "write_csv"]
