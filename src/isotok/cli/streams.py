"""Text in and out of a command: UTF-8 whatever the locale, and line ends left as they are."""

import errno
import json
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from isotok.reading.stores import STANDARD_INPUT as STANDARD_INPUT
from isotok.reading.stores import standard_input

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"
}


def name_of(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def read_bytes(path: str) -> bytes:
    return standard_input().read() if path == STANDARD_INPUT else Path(path).read_bytes()


def read_text(path: str) -> str:
    return _decoded(read_bytes(path), name_of(path))


def given_text(argument: str | None) -> str:
    """The TEXT argument, or standard input if there is none."""
    if argument is None:
        return read_text(STANDARD_INPUT)
    return _decoded(argument.encode("utf-8", "surrogateescape"), "TEXT")


def _decoded(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{name} is not UTF-8: byte {error.start}, in line {line}") from None


def harmless(text: str) -> str:
    """`text` with the control characters that a terminal would obey spelled out."""
    return text.translate(_CONTROLS)


def on_one_line(text: str) -> str:
    """As `harmless`, for a value in a column."""
    return harmless(text).replace("\n", "\\n").replace("\t", "\\t")


def print_json(value: object) -> None:
    print(json.dumps(value))


def tell(message: str) -> None:
    with suppress(OSError):  # there is nowhere else to say it
        print(f"isotok: {harmless(message)}", file=sys.stderr)


def is_closed_pipe(error: Exception) -> bool:
    """On Windows, a write to one is only an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def settle() -> None:
    """Drop what cannot be written, or Python's own flush at exit would fail and set the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def with_flags(error: Exception) -> str:
    """The library's advice names an argument, where a command takes a flag."""
    advice = str(error).replace("pass as_written=True", "pass --as-written")
    return advice.replace("pass inexact=True", "pass --inexact")
