"""The choices that decide what the shards hold."""

from dataclasses import dataclass

IDS = "input_ids"
CHUNK_COLUMNS = ("document", "start", "end")
CONTEXT_COLUMNS = ("headings", "lines", "prefix")  # of the chunks of files, or with a structure
_BLOCK_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Options:
    field: str = "text"
    keep: tuple[str, ...] = ()
    format: str = "parquet"
    add_special_tokens: bool = True
    eos: bool = False
    literal: bool = False
    chunk: int | None = None
    overlap: int = 0
    structure: str | None = None  # by default, that which a file's name stands for
    prefix_headings: bool = False
    shard_size: int = 128 * 2**20
    skip_bad: bool = False

    def __post_init__(self) -> None:
        chunked = self.chunk is not None
        if self.format == "megatron" and (self.keep or chunked):
            raise ValueError("Megatron's files hold only ids; --keep and --chunk need Parquet")
        for name in "overlap", "structure", "prefix_headings":
            if getattr(self, name) and not chunked:
                raise ValueError(f"--{name.replace('_', '-')} needs --chunk")
        if chunked and not self.add_special_tokens:
            raise ValueError("chunks have the template's tokens; leave out --no-special-tokens")
        for name in (IDS, *CHUNK_COLUMNS) if chunked else (IDS,):
            if name in self.keep:
                raise ValueError(f"cannot keep {name!r}: the shards have a column of that name")

    @property
    def columns(self) -> list[str]:
        """Those that are read, the text first."""
        return list(dict.fromkeys((self.field, *self.keep)))

    @property
    def block_size(self) -> int:
        return min(_BLOCK_BYTES, self.shard_size)
