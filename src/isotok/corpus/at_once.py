"""Have the kernel or Arrow read a whole block, without the GIL, where nothing can be amiss."""

import pyarrow as pa

from isotok.corpus import arrays
from isotok.corpus.fitting import MISFIT, fitted
from isotok.importing import import_lock
from isotok.reading.base import Block, Reader
from isotok.reading.files import Kind


def table_of(reader: Reader, block: Block, schema: pa.Schema) -> pa.Table | None:
    """None if the block has to be read row by row."""
    try:
        if isinstance(block.data, pa.Table):
            columns = [fitted(block.data[each.name], each.type) for each in schema]
            table = pa.table(columns, schema=schema)
        elif len(schema) == 1 and (texts := reader.texts_at_once(block)) is not None:
            table = pa.Table.from_arrays([arrays.strings(texts)], schema=schema)
        elif isinstance(block.data, bytes):  # and not rows that are parsed already
            with import_lock:
                from isotok.corpus.by_arrow import json_lines, text_lines

            is_text = reader.file.kind is Kind.LINES
            table = text_lines(block.data, schema) if is_text else json_lines(block, schema)
        else:
            return None
    except MISFIT:
        return None
    return None if table[0].null_count else table
