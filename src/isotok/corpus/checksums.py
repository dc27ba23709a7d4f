"""Tell whether an input still has the same content, whatever its size and time say."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from threading import Event

from tqdm import tqdm

from isotok.corpus.changes import changed_ns
from isotok.reading.deflate import crc32
from isotok.reading.files import File

_READ_BYTES = 2**18


def checksums(files: Sequence[File], threads: int) -> list[str]:
    """The store's own tag, or else the CRC-32, which is computed faster than disks are read."""
    stopped = Event()

    def checksum(file: File) -> str:
        with file.named_in_errors():
            if tag := file.store.tag(file.path):
                bar.update(file.size)
                return tag
            value = 0
            with file.stored() as stored:
                while not stopped.is_set() and (data := stored.read(_READ_BYTES)):
                    value = crc32(data, value)
                    bar.update(len(data))
            return f"crc32:{value:08x}"

    total = sum(file.size for file in files)
    with (
        tqdm(
            desc="checksums", total=total, unit="B", unit_scale=True, delay=5, mininterval=5
        ) as bar,
        ThreadPoolExecutor(threads) as pool,
    ):
        try:
            slow = [file.store.scheme or file.size >= _READ_BYTES for file in files]
            pooled = pool.map(checksum, compress(files, slow))  # small ones would fight for the GIL
            return [
                next(pooled) if is_slow else checksum(file)
                for file, is_slow in zip(files, slow, strict=True)
            ]
        finally:
            stopped.set()


def touched_ns(file: File) -> int | None:
    """When it may last have been written."""
    if not file.store.scheme:
        return changed_ns(file.path)
    entry = file.store.entry(file.path)
    return entry and entry.modified_ns
