"""The formulas of an .xlsx file that were never calculated. A program wrote them, with no value or with a zero."""

import re
import zipfile
from pathlib import Path

UNCALCULATED = "=?"
"""Stands in a grid for the value of such a formula."""
ADVICE = "Open the workbook in a spreadsheet program, recalculate it and save it."
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b(?:[^>]*/>|[^<]*</f>)(?:<v>([^<]*)</v>|<v */>)?</c>')


def uncalculated(path: Path, sheet: int) -> list[tuple[str, int]]:
    """The column's letters and the row's number of each, in the sheet at this position."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        try:
            book, links = archive.read("xl/workbook.xml"), archive.read("xl/_rels/workbook.xml.rels")
            key = re.findall(rb'<sheet [^>]*:id=("[^"]*")', book)[sheet]
            (target,) = re.findall(rb'<Relationship(?=[^>]* Id=%b)[^>]* Target="([^"]*)"' % re.escape(key), links)
            cells = archive.read("xl/" + target.decode().removeprefix("/xl/"))
        except (LookupError, ValueError):  # another format
            return []
    stand_in = b"0" if b'fullCalcOnLoad="1"' in book else None
    return [
        (column.decode(), int(row))
        for column, row, attributes, value in (_FORMULA.findall(cells) if b"</f>" in cells else ())
        if value == stand_in or not (value or b't="str"' in attributes)
    ]
