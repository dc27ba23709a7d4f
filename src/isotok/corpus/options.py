"""The choices that decide what the shards hold."""

from dataclasses import dataclass, replace
from typing import Self

IDS, MASKS = "input_ids", "assistant_masks"
CHUNK_COLUMNS = ("document", "start", "end")
CHUNK_ID = "chunk_id"
BY_NAME = "by_name"  # each document has the structure that its path stands for
_BLOCK_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Options:
    field: str = "text"
    keep: tuple[str, ...] = ()
    format: str = "parquet"
    add_special_tokens: bool = True
    eos: bool = False
    eos_token: str | None = None  # in place of the tokenizer's own
    literal: bool = False
    chat: bool = False
    max_length: int | None = None
    chunk: int | None = None
    overlap: int = 0
    structure: str | None = None  # with one, or BY_NAME, chunks have `context_columns`
    prefix_headings: bool = False
    shard_size: int = 128 * 2**20
    skip_bad: bool = False
    quoting: str | None = None
    column: int | None = None

    def __post_init__(self) -> None:
        chunked = self.chunk is not None
        if self.chat:
            self._check_for_chats()
        elif self.max_length:
            raise ValueError("--max-length needs --chat; --chunk divides texts")
        if self.format == "megatron" and (self.keep or chunked):
            raise ValueError("Megatron's files hold only ids; --keep and --chunk need Parquet")
        for name in "overlap", "structure", "prefix_headings":
            if getattr(self, name) and not chunked:
                raise ValueError(f"--{name.replace('_', '-')} needs --chunk")
        if chunked and not self.add_special_tokens:
            raise ValueError("chunks have the template's tokens; leave out --no-special-tokens")
        for name in (IDS, *CHUNK_COLUMNS, *self.context_columns) if chunked else (IDS,):
            if name in self.keep:
                raise ValueError(f"cannot keep {name!r}: the shards have a column of that name")

    def _check_for_chats(self) -> None:
        if self.eos or not self.add_special_tokens:
            flags = "--eos, --eos-token and --no-special-tokens"
            raise ValueError(f"the chat template writes all special tokens; leave out {flags}")
        if self.format == "megatron" or self.chunk:
            raise ValueError("--chat writes whole chats to Parquet; leave out --format and --chunk")
        for name in {MASKS, self.field}.intersection(self.keep):
            raise ValueError(f"cannot keep {name!r} with --chat")

    def for_whole_files(self) -> Self:
        """The chunks of a file follow its structure, and come with their text."""
        if self.chunk is None:
            return self
        keep = tuple(dict.fromkeys((*self.keep, self.field)))
        return replace(self, structure=self.structure or BY_NAME, keep=keep)

    @property
    def context_columns(self) -> tuple[str, ...]:
        if self.structure is None:
            return ()
        return "headings", "lines", *["prefix"] * self.prefix_headings, "anchor", CHUNK_ID

    @property
    def has_chunk_ids(self) -> bool:
        return self.structure is not None

    @property
    def columns(self) -> list[str]:
        """Those that are read, the text first."""
        return list(dict.fromkeys((self.field, *self.keep)))

    @property
    def block_size(self) -> int:
        return min(_BLOCK_BYTES, self.shard_size)
