"""What one encoding call asks of an engine, with every default already resolved."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` or `dataclasses` would double the start-up time
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal, TypeAlias

    Strategy: TypeAlias = Literal["longest_first", "only_first", "only_second"]

Trusted = list[list[tuple[int, int]]]  # see `Encoder.batch`

# All that an engine can say about a row, under the names of `transformers`.
COLUMNS = (
    "input_ids",
    "token_type_ids",
    "attention_mask",
    "special_tokens_mask",
    "offset_mapping",
    "word_ids",
    "sequence_ids",
    "tokens",
)
# One more column of `Encoder.batch`: each row's offsets as the bytes of an `array("I")`.
PACKED_OFFSETS = "packed_offsets"

# What becomes of a special token that is spelled out in the text.
MATCH = 0  # it is that token
SPLIT = 1  # it is left to the model, as with `split_special_tokens=True`
LITERAL = 2  # as SPLIT, and the model may not give a special id either, other than unk

# The options of decoding, as bits.
SKIP_SPECIAL = 1
CLEAN_UP = 2
STRICT = 4  # bytes that are no UTF-8 raise `UnicodeDecodeError`
KEEP_PROMPT = 8  # see `Finishing.prompt_bounds`


class Request:
    """`max_length` counts the template's tokens. `pad_length=None` pads to the longest row."""

    def __init__(
        self,
        *,
        columns: Sequence[str] = ("input_ids",),
        arrays: bool = False,
        add_special_tokens: bool = True,
        specials: int = MATCH,
        split_into_words: bool = False,
        max_length: int | None = None,
        strategy: Strategy = "longest_first",
        truncate_left: bool = False,
        overflow: bool = False,
        stride: int = 0,
        pad: bool = False,
        pad_length: int | None = None,
        pad_multiple: int = 1,
        pad_left: bool = False,
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "",
        seed: int | None = None,
    ) -> None:
        self.columns, self.arrays = columns, arrays
        self.add_special_tokens, self.specials = add_special_tokens, specials
        self.split_into_words = split_into_words
        self.max_length, self.strategy, self.truncate_left = max_length, strategy, truncate_left
        self.overflow, self.stride = overflow, stride
        self.pad, self.pad_length, self.pad_multiple = pad, pad_length, pad_multiple
        self.pad_left, self.pad_id, self.pad_token = pad_left, pad_id, pad_token
        self.pad_type_id = pad_type_id
        self.seed = seed  # of BPE dropout

    def changed(self, **fields: Any) -> Request:
        return Request(**(vars(self) | fields))
