"""The `isotok` command.

Each command is the module of its name, with an `EXAMPLE`, `configure(parser)` and
`run(options) -> int`. Only the one that is asked for is imported.
"""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from isotok.cli import parsing, streams
from isotok.errors import SpecError

COMMANDS = {
    "encode": "print the token ids of a text",
    "decode": "print the text of token ids",
    "count": "print the number of tokens in files",
    "chunk": "cut documents into pieces that fit a budget of tokens",
    "requests": "encode a file of requests to fixed lengths",
    "train": "train a byte-level BPE tokenizer on text files",
    "corpus": "tokenize a data set into shards",
    "convert": "write a tokenizer of any format as a tokenizer.json",
    "export": "write a tokenizer as a library for C, JavaScript, Swift or Java",
    "compile": "store a model's tables in the cache, as when building a container",
    "check": "say whether a tokenizer is supported, what is in it and what will surprise you",
    "explain": "show a text after every stage, down to each merge",
    "vectors": "write test inputs and their ids for a port",
    "verify": "compare another implementation, and show where it differs",
    "diff": "say what differs between two tokenizers",
}

FINE, FOUND, BAD_INPUT = 0, 1, 2  # FOUND: a difference or an unsupported file
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stderr is None:  # closed; `print` would put messages among the data
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    if sys.stdout is None:
        streams.tell("standard output: it is closed")
        return BAD_INPUT
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: streams.tell(f"warning: {message}")
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (OSError, ValueError, ImportError) as error:
        if streams.is_closed_pipe(error):
            return _PIPE_CLOSED
        streams.tell(_explained(error))
        return FOUND if isinstance(error, SpecError) else BAD_INPUT
    except MemoryError:
        streams.tell("out of memory")
        return BAD_INPUT
    except RecursionError:
        streams.tell("the input is nested too deeply")
        return BAD_INPUT
    except RuntimeError as error:
        if "can't start new thread" not in str(error):  # it has no class of its own
            raise
        streams.tell("out of memory or of threads; try fewer with --threads")
        return BAD_INPUT
    finally:
        streams.settle()
    return status


def _run(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        return _overview(arguments)
    name = arguments[0]
    command = importlib.import_module(f"isotok.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"isotok {name}",
        description=command.__doc__,
        epilog=f"example:\n  {command.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.configure(parser)
    status: int = command.run(parsing.parse(parser, arguments[1:]))
    return status


def _overview(arguments: list[str]) -> int:
    """Print the help, the version or a usage error."""
    from importlib import metadata

    parser = argparse.ArgumentParser(
        prog="isotok",
        description="Tokenize as transformers does.",
        epilog='example:\n  isotok encode openai-community/gpt2 "Hello, world"',
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not parser.parse_args(arguments).version:
        parser.error(f"name a command: {', '.join(COMMANDS)}")
    print(f"isotok {metadata.version('isotok')}")
    return FINE


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return streams.with_flags(error)
