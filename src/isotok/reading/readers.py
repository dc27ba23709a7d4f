"""The reader for each kind of file."""

from collections.abc import Sequence

from isotok.importing import import_lock
from isotok.reading.base import Reader
from isotok.reading.files import File, Kind
from isotok.reading.json_rows import JsonReader
from isotok.reading.lines import TextLineReader
from isotok.reading.stores import require_arrow
from isotok.reading.tables import TableReader
from isotok.reading.whole import WholeReader

_READERS: dict[Kind | None, type[Reader]] = {
    Kind.TEXT: WholeReader,
    Kind.LINES: TextLineReader,
    Kind.JSON: JsonReader,
    Kind.TABLE: TableReader,
}


def reader_of(file: File, field: str, keep: Sequence[str] = ()) -> Reader:
    if file.kind is not Kind.PARQUET:
        return _READERS[file.kind](file, field, keep)
    require_arrow(file.name)
    with import_lock:
        from isotok.reading.parquet import ParquetReader

    return ParquetReader(file, field, keep)
