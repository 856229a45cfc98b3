"""From a file to a grid of named cells. What the cells mean is left to `values`.

The index is the row number that a spreadsheet shows, so that a message can point at a row.
"""

import csv
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet

from .refusals import TableError, check_size, listing, quote

UNNAMED = "(first column)"
_HEAD, _CHUNK, _LARGE = 50, 20_000, 20_000_000
Row = tuple[int, list[str]]


def read_cells(
    path: Path,
    notes: list[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    skip_rows: int = 0,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file. `attrs["separator"]` says what parted the cells of a text file."""
    if not path.is_file():
        raise TableError(f"There is no file {path}.")
    if path.stat().st_size == 0:
        raise TableError(f"The file {quote(path.name)} is empty.")
    if skip_rows < 0:
        raise TableError(f"--skip-rows takes a number of rows, not {skip_rows}.")
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return _read_parquet(path)
        case ".xlsx" | ".xlsm":
            return _read_workbook(path, sheet, skip_rows, notes)
        case ".xls" | ".ods" | ".numbers" | ".json" | ".sav" | ".dta" | ".zip" | ".gz" as kind:
            raise TableError(f"A {kind} file cannot be read; save the table as CSV, TSV, xlsx or Parquet.")
    return _read_text(path, encoding or "utf-8", separator, skip_rows, notes)


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame in the form that `read_cells` returns. An index with a name counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    check_size(*frame.shape)
    return frame.set_axis(_names(frame.columns), axis=1).set_axis(range(1, len(frame) + 1))


def _names(header: Iterable[object]) -> list[str]:
    names = [" ".join(str(name).split()) for name in header]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TableError(f"Duplicate column name {listing(repeated)}; give each column a name of its own.")
    return names


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        shape = pyarrow.parquet.read_metadata(path)
        check_size(shape.num_rows, shape.num_columns)
        _names(shape.schema.to_arrow_schema().names)
        return from_frame(pd.read_parquet(path))
    except pyarrow.ArrowException as error:
        raise TableError(f"{quote(path.name)} is damaged or is not a Parquet file; export it again.") from error


def _read_workbook(path: Path, sheet: str | None, skip_rows: int, notes: list[str]) -> pd.DataFrame:
    try:
        # openpyxl warns about styles and drop-down lists, which have no bearing on the values.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            for page in book.worksheets:
                page.reset_dimensions()  # Some programs record a wrong size, and rows would be lost.
            filled = [page.title for page in book.worksheets if any(map(any, page.values))]
            if not filled:
                raise TableError(f"The file {quote(path.name)} is empty.")
            chosen = [title for title in filled if sheet is None or title.casefold() == sheet.casefold()]
            if len(chosen) != 1:
                raise TableError(f"The sheets with data are {listing(filled, 12)}; choose one with --sheet.")
            cells = (["" if cell is None else str(cell) for cell in row] for row in book[chosen[0]].values)
            return _grid(cells, skip_rows, notes, padded=False)
    except (BadZipFile, KeyError, ParseError) as error:
        raise TableError(f"{quote(path.name)} is damaged, locked or not an xlsx workbook; save it again.") from error


def _lines(file: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(file):
        if "\0" in line:
            raise TableError(
                f"Line {number + 1} holds a NUL character, which plain text does not; "
                "if the file was saved as “Unicode text”, add --encoding utf-16."
            )
        yield line if number else line.removeprefix("\ufeff")


def _separator(head: Sequence[str]) -> str:
    """The mark that cuts the most lines into the same number of cells."""

    def agreement(mark: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(head, delimiter=mark, skipinitialspace=True) if len(row) > 1]
        width, count = Counter(widths).most_common(1)[0] if widths else (0, 0)
        return count, width

    return max("\t;,|", key=agreement)


def _check_length(path: Path, encoding: str, separator: str, skip_rows: int) -> None:
    """Counting rows is several times quicker than gathering them, so a file that is too long is refused first."""
    with path.open(encoding=encoding, newline="") as file:
        rows = _numbered(csv.reader(file, delimiter=separator, skipinitialspace=True), skip_rows)
        for count, (_, cells) in enumerate(rows):
            if count % 1000 == 1:
                check_size(count, sum(map(bool, cells)))


def _read_text(path: Path, encoding: str, separator: str | None, skip_rows: int, notes: list[str]) -> pd.DataFrame:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise TableError(f"--separator takes one character, “tab” or “space”, not {quote(separator)}.")
    try:
        with path.open(encoding=encoding, newline="") as file:
            lines = _lines(file)
            head = list(islice(lines, skip_rows + _HEAD))
            separator = separator or _separator(head[skip_rows:])
            if path.stat().st_size > _LARGE:
                _check_length(path, encoding, separator, skip_rows)
            reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=True, strict=True)
            cells = _grid(reader, skip_rows, notes, padded=True)
    except UnicodeError as error:
        raise TableError(
            f"{quote(path.name)} is not {encoding} text; name its encoding, such as --encoding cp1252 (Windows, "
            "western Europe), cp1250 (central Europe) or utf-16 (“Unicode text”), or save it as “CSV UTF-8”."
        ) from error
    except LookupError as error:
        raise TableError(f"--encoding {quote(encoding)} is unknown; try utf-8, cp1252 or utf-16.") from error
    cells.attrs["separator"] = separator
    return cells


def _numbered(records: Iterable[list[str]], skip_rows: int) -> Iterator[Row]:
    number = 0
    try:
        for number, row in enumerate(records, 1):
            if number > skip_rows and any(map(str.strip, row)):
                yield number, row
    except csv.Error as error:
        raise TableError(
            f"Row {number + 1} has a quotation mark that is unclosed or out of place ({error}); correct it in the file."
        ) from error


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _grid(records: Iterable[list[str]], skip_rows: int, notes: list[str], *, padded: bool) -> pd.DataFrame:
    """Name the columns and gather the rows. `padded` says that even a row with blanks at its end has every cell."""
    rows = _numbered(records, skip_rows)
    head = list(islice(rows, _HEAD))
    if not head:
        raise TableError("The table is empty: it has no column names and no rows.")
    fullest = max(head, key=_filled)
    if _filled(fullest) == 1:
        raise TableError(
            f"The table has one column, {quote(''.join(head[0][1]))}; if it should have more, name the character "
            "between them with --separator."
        )
    while _filled(head[0]) == 1:
        number, title = head.pop(0)
        notes.append(f"Row {number}, {quote(''.join(title))}, was taken for a title and skipped.")
    number, header = head.pop(0)
    names = {position: name for position, name in enumerate(header) if name.strip()}
    way_out = f"if the column names are below row {number}, add --skip-rows with the number of rows above them"
    width = max(names) + 1
    if 0 not in names and len(names) == width - 1 and any(row[0].strip() for _, row in head):
        names = {0: UNNAMED} | names  # pandas and R save their row labels without a name.
    check_size(0, len(names))
    gaps = [position for position in range(width) if position not in names]

    def checked(row: Row) -> list[str]:
        at, cells = row
        if (padded and len(cells) < width) or any(map(str.strip, cells[width:])):
            raise TableError(
                f"Row {at} has {len(cells)} cells but row {number} names {width} columns; correct the row or "
                f"--separator, or, {way_out}."
            )
        cells += [""] * (width - len(cells))
        for gap in gaps:
            if cells[gap].strip():
                raise TableError(f"Column {gap + 1} has values but no name in row {number}; name it or, {way_out}.")
        return cells[:width]

    # A chunk of Python strings at a time: pandas holds them in a fraction of the memory.
    parts, body = [], chain(head, rows)
    while chunk := list(islice(body, _CHUNK)):
        part = pd.DataFrame(list(map(checked, chunk)), index=[at for at, _ in chunk], dtype="string[pyarrow]")
        parts.append(part[list(names)])
        check_size(sum(map(len, parts)), len(names))
    if not parts:
        raise TableError("The table has column names but no rows.")
    return pd.concat(parts).set_axis(_names(names.values()), axis=1)
