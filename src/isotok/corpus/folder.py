"""The output folder. A file appears there whole or not at all.

Its hidden folder has the lock, the drafts, and a receipt for each finished shard and unit. A
receipt is written after what it speaks for, so a crash can only cause work to be done again.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

from filelock import FileLock, Timeout

STATE = ".isotok"
Record = dict[str, Any]


def bad_rows_of(shard: str) -> str:
    return f"{STATE}/{shard}.bad"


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
    def writing(self, name: str) -> Iterator[BinaryIO]:
        draft = self.path / STATE / f"{uuid4().hex}.draft"
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path / name)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(self.path)) from None
        finally:
            draft.unlink(missing_ok=True)

    def describe(self, name: str) -> Record:
        with (self.path / name).open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            return {"name": name, "bytes": file.tell(), "sha256": checksum}

    def write_receipt(self, name: str, record: Record) -> None:
        with self.writing(f"{STATE}/{name}.receipt") as file:
            file.write(json.dumps(record).encode())

    def _receipt(self, name: str) -> tuple[Record, int]:
        path = self.path / STATE / f"{name}.receipt"
        return json.loads(path.read_bytes()), path.stat().st_mtime_ns

    def has_receipts(self) -> bool:
        return any((self.path / STATE).glob("*.receipt"))

    def finished_shard(self, name: str) -> Record | None:
        """Its receipt, if its files are still as they were written."""
        with suppress(FileNotFoundError, ValueError):
            shard, written_ns = self._receipt(name)
            listed = not shard["bad_rows"] or (self.path / bad_rows_of(name)).exists()
            if listed and all(self._is_intact(file, written_ns) for file in shard["files"]):
                return shard
        return None

    def _is_intact(self, file: Record, written_ns: int) -> bool:
        status = (self.path / file["name"]).stat()
        untouched = status.st_size == file["bytes"] and status.st_mtime_ns <= written_ns
        return untouched or self.describe(file["name"]) == file

    def finished_unit(self, name: str) -> list[Record] | None:
        """The receipts of its shards, if all of them are finished."""
        with suppress(FileNotFoundError, ValueError):
            shards = [self.finished_shard(shard) for shard in self._receipt(name)[0]["shards"]]
            if all(shards):
                return list(filter(None, shards))
        return None
