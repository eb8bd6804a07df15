"""A study's measurements, in SQLite: a frame's are there whole or not at all, however the process ends."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, encodable
from sandbox.study.keeping.rows import BLAME, COLUMNS, PICTURES, Failure, Measurement, Snapshot, rank

_TABLES = """
CREATE TABLE IF NOT EXISTS frames (run, path, frame, facts, sums, blame, PRIMARY KEY (run, path, frame));
CREATE TABLE IF NOT EXISTS snapshots (
    run, kind, path, frame, score, map_square, left, right, signed, map, PRIMARY KEY (run, kind));
CREATE TABLE IF NOT EXISTS failures (run PRIMARY KEY, path, frame, message);
CREATE TABLE IF NOT EXISTS instances (number INTEGER PRIMARY KEY, name);
"""


class Store:
    """In this file, or else in memory."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        with self._explained():
            self._database = sqlite3.connect(file or ":memory:", timeout=60, check_same_thread=False)
            self._database.executescript(_TABLES)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"cannot use {self._file}: {error}") from error

    def close(self) -> None:
        self._database.close()

    def copy(self, file: Path | None = None) -> "Store":
        other = Store(file)
        with (other if file else self)._explained():
            self._database.backup(other._database)
        return other

    @classmethod
    def read(cls, file: Path) -> "Store":
        """A copy in memory. A study that was killed before its first frame has no file yet."""
        if not file.exists():
            return cls()
        with closing(cls(file)) as store:
            return store.copy()

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with self._explained():
            return self._database.execute(query, values).fetchall()

    def add(self, results: Sequence[Measurement | Failure], instance_names: Sequence[str]) -> None:
        with self._explained(), self._database as database:
            for result in results:
                run, place = result.run, (result.path, result.frame)
                if isinstance(result, Failure):
                    earlier = self._rows("SELECT path, frame FROM failures WHERE run = ?", run)
                    if not earlier or place < earlier[0]:
                        row = (run, *place, encodable(result.message))
                        database.execute("REPLACE INTO failures VALUES (?, ?, ?, ?)", row)
                    continue
                blobs = result.sums.astype("<f8").tobytes(), result.blame.tobytes()
                row = (run, *place, json.dumps(result.facts), *blobs)  # type: ignore[assignment]
                database.execute("REPLACE INTO frames VALUES (?, ?, ?, ?, ?, ?)", row)
                numbers = np.unique(result.blame["instance"]).tolist()
                names = [(number, encodable(instance_names[number])) for number in numbers]
                database.executemany("INSERT OR IGNORE INTO instances VALUES (?, ?)", names)
                for snapshot in result.snapshots:
                    self._offer(run, snapshot)

    def _offer(self, run: str, new: Snapshot) -> None:
        old = self._rows("SELECT score, path, frame FROM snapshots WHERE run = ? AND kind = ?", run, new.kind)
        if not old or rank(new.score, new.path, new.frame) > rank(*old[0]):
            row = (run, *astuple(new)[:4], json.dumps(new.map_square), *map(new.pictures.get, PICTURES))
            self._database.execute(f"REPLACE INTO snapshots VALUES ({', '.join('?' * len(row))})", row)

    def forget(self, runs: Sequence[str]) -> None:
        """All of these runs, and that any run has failed: each gets another try."""
        with self._explained(), self._database as database:
            for table in ("frames", "snapshots"):
                database.executemany(f"DELETE FROM {table} WHERE run = ?", [(run,) for run in runs])
            database.execute("DELETE FROM failures")

    def done(self) -> set[tuple[str, int, int]]:
        return set(self._rows("SELECT run, path, frame FROM frames"))

    def measurements(self, run: str) -> list[Measurement]:
        """In order, and without snapshots."""
        query = "SELECT path, frame, facts, sums, blame FROM frames WHERE run = ? ORDER BY path, frame"
        return [
            Measurement(
                run,
                path,
                frame,
                json.loads(facts),
                np.frombuffer(sums, "<f8").reshape(-1, len(COLUMNS)),
                np.frombuffer(blame, BLAME),
            )
            for path, frame, facts, sums, blame in self._rows(query, run)
        ]

    def snapshots(self, run: str) -> dict[str, Snapshot]:
        rows = self._rows("SELECT * FROM snapshots WHERE run = ? ORDER BY kind", run)
        return {
            kind: Snapshot(
                kind, path, frame, score, json.loads(square), dict(zip(PICTURES, files, strict=True))
            )
            for _, kind, path, frame, score, square, *files in rows
        }

    def failures(self) -> dict[str, Failure]:
        return {row[0]: Failure(*row) for row in self._rows("SELECT * FROM failures")}

    def instance_name(self, number: int) -> str:
        return self._rows("SELECT name FROM instances WHERE number = ?", number)[0][0]
