"""JSON Lines: one object on each line."""

import json
import math
from decimal import Decimal
from typing import Any

from isotok.reading.lines import LineReader


def _number(spelling: str) -> float | Decimal:
    """`1e400` is not infinity."""
    return value if math.isfinite(value := float(spelling)) else Decimal(spelling)


DECODER = json.JSONDecoder(parse_float=_number)


class JsonReader(LineReader):
    def parse(self, line: bytes) -> dict[str, Any]:
        try:
            row = DECODER.decode(line.decode("utf-8-sig"))  # joined files have marks in the middle
        except json.JSONDecodeError as error:
            problem = f"invalid JSON at column {error.pos + 1}: {error.msg.removesuffix(' at')}"
            raise ValueError(f"{problem}; each line must be one JSON object") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        if not isinstance(row, dict):
            raise ValueError("each line must be one JSON object, and this is another value")
        return row
