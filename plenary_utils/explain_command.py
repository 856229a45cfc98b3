"""`plenary explain`: the options of `explain_table`, for the shell."""

import argparse
import io
import signal
import sys
from pathlib import Path
from typing import Any


def _group(text: str) -> tuple[str, str]:
    name, _, columns = text.partition("=")
    if not name.strip() or not columns.strip():
        raise argparse.ArgumentTypeError(f"write a name and its columns, as in body=height,weight, not {text!r}")
    return name.strip(), columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "COLUMNS are names with commas between them, in any letter case; * stands for any letters."
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMNS"}
    add = parser.add_argument
    add("table", nargs="?", type=Path, metavar="TABLE",
        help="a CSV, TSV, xlsx or Parquet file (default: the simulated cohort)")  # fmt: skip
    add("--target", metavar="COLUMN", help="the column that holds each row's class")
    add("--out", type=Path, default=Path("plenary-report"), metavar="DIR",
        help="the folder for report.html, summaries.csv and metrics.json (default: plenary-report)")  # fmt: skip
    add("--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("the analysis").add_argument
    add("--model", choices=["xgboost", "compositional", "baseline"],
        help="default: xgboost, or compositional where there are mid-level labels")  # fmt: skip
    add("--mid-labels", **several, help="columns that the compositional network predicts on its way to the class")
    add("--group", action="append", default=[], type=_group, metavar="NAME=COLUMNS",
        help="speak of these columns together; may be repeated")  # fmt: skip
    add("--drop", **several, help="columns to leave out")
    add("--keep", **several, help="columns to use although they look like identifiers, dates or free text")
    add("--keep-together", metavar="COLUMN",
        help="rows that share a value here, such as a patient's, stay on one side of the split")  # fmt: skip
    add("--method", choices=["tested", "paper"], default="tested", help="how sentences are selected (default: tested)")
    add("--seed", type=int, default=0, metavar="N", help="fixes the split, the model and the explanation (default: 0)")

    add = parser.add_argument_group("reading the file").add_argument
    add("--categorical", **several, help="columns whose numbers are codes, not amounts")
    add("--missing", action="append", default=[], metavar="WORD", help="what stands for a blank; may be repeated")
    add("--decimal", metavar="MARK", help="the decimal mark, a point or a comma (default: the one the numbers prove)")
    add("--separator", metavar="MARK", help="the character between cells, or tab (default: tab, ; , or |, as found)")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--skip-rows", type=int, default=0, metavar="N", help="how many rows stand above the column names")
    add("--sheet", metavar="NAME", help="which sheet of a workbook to read")


def run(args: argparse.Namespace) -> int:
    from .pipeline import TableError, explain_table

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clear half-written files away, as after Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The table may hold letters that the terminal lacks.
    groups: dict[str, list[str]] = {}
    for name, columns in args.group:
        groups.setdefault(name, []).append(columns)
    options = {name: value for name, value in vars(args).items() if name not in ("run", "group", "quiet")}
    try:
        result = explain_table(**options, groups=groups, progress=not args.quiet)
    except TableError as error:
        print(f"plenary: {error}", file=sys.stderr)
        return 1
    print(f"{result}\n\nThe report is {args.out / 'report.html'}")
    return 0
