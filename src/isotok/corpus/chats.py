"""Turn rows with chats into a table of ids and masks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from isotok.chat.rows import example_of
from isotok.corpus import arrays
from isotok.corpus.encoder import Encoded
from isotok.corpus.options import IDS, MASKS, Options
from isotok.corpus.rows import Outcome, Piece, table_of
from isotok.reading.base import BadRow, GoodRow
from isotok.tokenizer import Tokenizer, runtime_of


class _Chat(NamedTuple):
    ids: NDArray[np.int64]
    mask: bytearray
    text_bytes: int
    is_cut: bool


class ChatEncoder:
    def __init__(self, tok: Tokenizer, options: Options) -> None:
        if tok.chat_template is None:
            raise ValueError("--chat needs a chat template, and this tokenizer has none")
        self._runtime, self._specials = runtime_of(tok), tok.special_tokens_map
        self._options = options

    def encode(self, pieces: Sequence[Piece], schema: pa.Schema) -> Outcome:
        chats, kept, bad_rows = [], [], []
        for part, reader, block in pieces:
            for row in reader.rows(block):
                if isinstance(row, BadRow):
                    bad_rows.append((part, row))
                    continue
                try:
                    chat = self._chat(row)
                    if self._options.keep:
                        kept.append(table_of([row], block, schema))
                    chats.append(chat)
                except ValueError as error:
                    bad_rows.append((part, BadRow(row.line, str(error))))
        return Outcome(self._encoded(chats, kept), bad_rows)

    def _chat(self, row: GoodRow) -> _Chat:
        options, most = self._options, self._options.max_length
        text, ids, _, mask = example_of(
            self._runtime, self._specials, row.values, options.field, options.literal
        )
        first = mask.find(1, 1)  # no loss is taken on the first token, as nothing predicts it
        if first < 0:
            raise ValueError("no token to train on: the rendered chat has no turn of the assistant")
        if most and first >= most:
            problem = f"the assistant begins after {first:,} tokens, and --max-length is {most:,}"
            raise ValueError(f"no token to train on: {problem}")
        return _Chat(ids[:most], mask[:most], len(text.encode()), bool(most and len(ids) > most))

    def _encoded(self, chats: list[_Chat], kept: list[pa.Table]) -> Encoded:
        bounds = np.cumsum([0, *(len(chat.ids) for chat in chats)])
        ids = np.concatenate([chat.ids for chat in chats] or [bounds[:0]], dtype=np.int32)
        masks = b"".join(chat.mask for chat in chats)
        columns = {
            IDS: arrays.number_lists(ids, bounds, pa.int32()),
            MASKS: arrays.number_lists(np.frombuffer(masks, np.int8), bounds, pa.int8()),
        }
        if kept:
            others = pa.concat_tables(kept).combine_chunks()
            columns |= {name: others[name] for name in self._options.keep}
        counts = {"trained_tokens": masks.count(1), "cut_rows": sum(chat.is_cut for chat in chats)}
        text_bytes = sum(chat.text_bytes for chat in chats)
        return Encoded(pa.Table.from_pydict(columns), len(chats), len(ids), text_bytes, counts)
