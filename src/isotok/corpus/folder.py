"""The output folder. A file appears there whole or not at all.

Its hidden folder has the lock, the drafts, and a receipt for each finished shard and unit. A
receipt is written after what it speaks for, so a crash can only cause work to be done again.
"""

import filecmp
import hashlib
import io
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from isotok.corpus.changes import changed_ns
from isotok.saving import sync

STATE = ".isotok"
Record = dict[str, Any]
SHARD_FILE = re.compile(r"\d{6,}-\d{6,}\.(parquet|bin|idx)")
_SEND_BYTES = 2**23


def bad_rows_of(shard: str) -> str:
    return f"{STATE}/{shard}.bad"


class Draft(io.BufferedWriter):
    """Hashes what it writes and sends it on to the disk, so that neither is left for the end."""

    def __init__(self, path: Path) -> None:
        self._hash, self._size, self._sent = hashlib.sha256(), 0, 0
        self._sender = ThreadPoolExecutor(1, "sender")
        self._sending: Future[None] | None = None
        super().__init__(io.FileIO(path, "w"))

    def write(self, data: Any) -> int:
        self._hash.update(data)
        self._size += (size := super().write(data))
        if self._size - self._sent >= _SEND_BYTES and (not self._sending or self._sending.done()):
            self._await_sending()
            self._sending, self._sent = self._sender.submit(os.fsync, self.fileno()), self._size
        return size

    def _await_sending(self) -> None:
        """The system reports a failed write only once, so no outcome may be dropped."""
        if self._sending:
            self._sending.result()

    def close(self) -> None:
        try:
            self._sender.shutdown()
            self._await_sending()
        finally:
            super().close()

    def described(self, name: str) -> Record:
        return {"name": name, "bytes": self._size, "sha256": self._hash.hexdigest()}


@dataclass(frozen=True, slots=True)
class Folder:
    path: Path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        (self.path / STATE).mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / STATE / "lock").acquire(blocking=False)
        except Timeout:
            raise ValueError(f"{self.path}: another run is writing here; let it end") from None
        with held:
            self._remove_drafts()
            try:
                yield
            finally:
                self._remove_drafts()

    def _remove_drafts(self) -> None:
        for draft in (self.path / STATE).glob("*.draft"):
            draft.unlink(missing_ok=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[Draft]:
        draft = self.path / STATE / f"{uuid4().hex}.draft"
        try:
            with Draft(draft) as file:
                yield file
                sync(file)
            if not self._has_already(name, draft):
                draft.replace(self.path / name)
        except OSError as error:
            place = error.filename2 or str(self.path)  # Windows cannot replace a file in use
            raise OSError(error.errno, error.strerror or str(error), place) from None
        finally:
            draft.unlink(missing_ok=True)

    def _has_already(self, name: str, draft: Path) -> bool:
        """A shard that comes out the same is left alone, so that no copy of it looks outdated."""
        is_shard = SHARD_FILE.fullmatch(name) and (self.path / name).exists()
        return bool(is_shard and filecmp.cmp(draft, self.path / name, shallow=False))

    def remove_shards_except(self, names: Collection[str]) -> None:
        for path in self.path.iterdir():
            if SHARD_FILE.fullmatch(path.name) and path.name not in names:
                path.unlink()

    def write_receipt(self, name: str, record: Record) -> None:
        with self.writing(f"{STATE}/{name}.receipt") as file:
            file.write(json.dumps(record).encode())

    def _receipt(self, name: str) -> Path:
        return self.path / STATE / f"{name}.receipt"

    def receipts_by_unit(self) -> dict[str, list[str]]:
        """The names on the receipts of each unit: its own, and those of its shards."""
        found: dict[str, list[str]] = {}
        for path in (self.path / STATE).glob("*.receipt"):
            found.setdefault(path.stem.partition("-")[0], []).append(path.stem)
        return found

    def forget(self, units: Iterable[str]) -> None:
        """Have their shards made again."""
        receipts = self.receipts_by_unit()
        for name in {name for unit in units for name in receipts.get(unit, ())}:
            self._receipt(name).unlink()

    def finished_shard(self, name: str) -> Record | None:
        """Its receipt, if its files are still as they were written."""
        with suppress(FileNotFoundError, ValueError):
            shard: Record = json.loads(self._receipt(name).read_bytes())
            written_ns = self._receipt(name).stat().st_mtime_ns
            listed = not shard["bad_rows"] or (self.path / bad_rows_of(name)).exists()
            if listed and all(self._is_intact(file, written_ns) for file in shard["files"]):
                return shard
        return None

    def _is_intact(self, file: Record, written_ns: int) -> bool:
        path = self.path / file["name"]
        if path.stat().st_size != file["bytes"]:
            return False
        if changed_ns(path) <= written_ns:
            return True
        with path.open("rb") as stored:
            return bool(hashlib.file_digest(stored, "sha256").hexdigest() == file["sha256"])

    def finished_unit(self, name: str) -> list[Record] | None:
        """The receipts of its shards, if all of them are finished."""
        with suppress(FileNotFoundError, ValueError):
            names = json.loads(self._receipt(name).read_bytes())["shards"]
            shards = [self.finished_shard(shard) for shard in names]
            if all(shards):
                return list(filter(None, shards))
        return None
