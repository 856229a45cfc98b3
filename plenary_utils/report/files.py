"""`report.html`, `summaries.csv` and `metrics.json`, put in place only once all are complete."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

_NAMES = ("summaries.csv", "metrics.json", "report.html")


def obstacle(folder: Path, table: Path | None) -> str | None:
    """Why the files could not be written to `folder`, found before any time is spent."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not nearest.is_dir():
        return f"{nearest} is a file, not a folder"
    if not os.access(nearest, os.W_OK):
        return f"The folder {nearest} is read-only"
    for path in (folder / name for name in _NAMES):
        if path.is_dir() or (table and path.resolve() == table.resolve()):
            return f"The results would replace {path}"
    return None


def _as_cell(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else value
    return f"'{text}" if isinstance(text, str) and re.match(r"[=+\-@](?![0-9.]+$)|[=@]", text) else text


def write_files(folder: Path, page: str, sentences: pd.DataFrame, metrics: Mapping[str, Any]) -> None:
    table = sentences.map(_as_cell).to_csv(index=False, float_format="%.8g", lineterminator="\n")
    contents = table, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n", page
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=folder) as stage:
        for name, text in zip(_NAMES, contents, strict=True):
            Path(stage, name).write_bytes(text.encode(errors="replace"))
        try:
            for name in _NAMES:
                Path(stage, name).replace(folder / name)
        except KeyboardInterrupt:  # Half a set would mix two runs, so a set that has begun to move finishes.
            for path in list(Path(stage).iterdir()):
                path.replace(folder / path.name)
            raise
