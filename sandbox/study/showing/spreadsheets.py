"""Tables as CSV files in which text stays text."""

from pathlib import Path
from typing import Any

import pandas as pd

from sandbox.formats.output import write_atomically


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts with one of these signs as a formula."""
    risky = isinstance(cell, str) and (
        cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if risky else cell


def write_csv(path: Path, table: pd.DataFrame) -> None:
    texts = table.select_dtypes(exclude="number").columns
    text = table.assign(**{name: table[name].map(_as_text) for name in texts}).to_csv(
        index=False, lineterminator="\r\n"
    )
    write_atomically(path, lambda file: file.write_bytes(text.encode()))
