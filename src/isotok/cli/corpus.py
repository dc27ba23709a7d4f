"""Tokenize a data set into shards. The same command again goes on where it stopped."""

import gc
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from isotok.cli import FINE, inputs, options, streams
from isotok.corpus.options import Options
from isotok.memory import gc_paused, keep_freed_blocks
from isotok.reading import chats
from isotok.reading.files import Kind
from isotok.reading.kinds import DEFAULT_FIELD
from isotok.runtime import engines
from isotok.tokenizer import from_source

EXAMPLE = "isotok corpus openai-community/gpt2 'data/*.jsonl.gz' --out shards --eos"


def configure(parser: ArgumentParser) -> None:
    default, add = Options(), parser.add_argument
    options.add_model(parser)
    add("inputs", metavar="INPUT", nargs="+", help="files, folders, globs or URIs")
    add("--out", metavar="DIR", required=True, help="the folder for the shards")
    inputs.add_flags(parser)
    add(
        "--keep",
        metavar="COLUMN",
        nargs="+",
        action="extend",
        default=[],
        help="other columns to carry along, separated by commas or spaces",
    )
    add(
        "--format", choices=("parquet", "megatron"), default=default.format, help="default: parquet"
    )
    options.add_encoding(parser)
    add("--eos", action="store_true", help="append the end token to each row")
    add("--eos-token", metavar="TOKEN", help="append this token to each row")
    add("--chat", action="store_true", help="read rows with messages; also write assistant_masks")
    add("--max-length", metavar="N", type=options.positive, help="cut each chat to N tokens")
    add(
        "--chunk",
        metavar="N",
        type=options.positive,
        help="a row for each chunk of at most N tokens",
    )
    add("--overlap", metavar="N", type=options.natural, default=0, help="tokens that chunks share")
    inputs.add_structure_flags(parser)
    add("--update", action="store_true", help="follow added, changed and deleted inputs")
    add("--skip-bad", action="store_true", help="list bad rows in a file and go on")
    add(
        "--shard-size",
        metavar="SIZE",
        type=_size,
        default=default.shard_size,
        help="bytes of input for each shard, such as 500K or 1G; default: 128M",
    )
    add("--threads", metavar="N", type=options.positive, help="default: one for each core")
    add(
        "--ray",
        metavar="ADDRESS",
        nargs="?",
        const="local",
        help="run on this Ray cluster, or on a new local instance",
    )
    options.add_json(parser, "the summary as an object")


def _size(text: str) -> int:
    if not (size := re.fullmatch(r"([1-9][0-9]{0,11}) ?(?:([KMG])I?)?B?", text.upper())):
        raise ArgumentTypeError(f"{text!r} is not a size such as 500K, 128M or 1G")
    return int(size[1]) << 10 * " KMG".index(size[2] or " ")


def run(given: Namespace) -> int:
    if not find_spec("pyarrow"):
        raise ImportError('this command needs pyarrow: pip install ".[corpus]"')
    if "://" in given.out:
        raise ValueError(f"--out is {given.out}; it must be a local or mounted folder")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start one for each core
    keep_freed_blocks()
    with gc_paused():
        from isotok.corpus.results import BAD_ROWS
        from isotok.corpus.run import tokenize
        from isotok.corpus.updating import update

        gc.freeze()  # modules stay, so the collector need not visit them, not even at the exit

    if given.chat and (given.whole or given.column):
        raise ValueError("--chat reads rows with named fields; leave out --whole and --column")
    if given.chat and given.field is None:
        given.field = chats.DEFAULT_FIELD
    rules = inputs.rules(given, txt=Kind.LINES, chats=given.chat)
    rules = rules if given.chunk is None else rules.for_chunks()
    given.eos |= given.eos_token is not None
    given.field = DEFAULT_FIELD if given.field is None else given.field
    names = (name.strip() for listed in given.keep for name in listed.split(","))
    given.keep = tuple(dict.fromkeys(filter(None, names)))
    chosen = Options(**{field.name: getattr(given, field.name) for field in fields(Options)})
    tok = from_source(options.source(given), given.engine, threads=1)
    threads = given.threads or engines.usable_cores()
    fill = partial(tokenize, tok, given.inputs, rules, Path(given.out), chosen, threads, given.ray)
    if given.update:
        manifest, changes = update(Path(given.out), fill)
        summary = _summary(manifest) | changes._asdict()
    else:
        summary = _summary(fill())
    if given.json:
        streams.print_json(summary)
    else:
        print(_worded(summary, chosen), *map(streams.on_one_line, _details(summary)), sep="\n")
    if summary["bad_rows"]:
        streams.tell(f"warning: the bad rows are listed in {Path(given.out, BAD_ROWS)}")
    return FINE


def _summary(manifest: dict[str, Any]) -> dict[str, Any]:
    totals: dict[str, Any] = manifest["totals"]
    return totals | {
        "bytes_per_token": totals["text_bytes"] / totals["tokens"] if totals["tokens"] else 0.0,
        "shards": sum(1 for shard in manifest["shards"] if shard["files"]),
        "left_out": len(manifest["left_out"]),
        "id_type": manifest["ids"]["type"],
        "end_token": manifest["ids"]["end_token"],
        "lengths": manifest["lengths"],
        "rebuilt": manifest["ids"]["rebuilt"],
    }


def _worded(summary: dict[str, Any], chosen: Options) -> str:
    def counted(key: str, noun: str) -> str:
        return f"{summary[key]:,} {noun}{'' if summary[key] == 1 else 's'}"

    parts = [
        counted("documents", "chat" if chosen.chat else "document"),
        counted("rows", "chunk") if chosen.chunk else "",
        counted("tokens", "token"),
        f"{summary['trained_tokens']:,} to train on" if chosen.chat else "",
        f"{summary['bytes_per_token']:.2f} bytes per token",
        counted("shards", "shard"),
        counted("cut_rows", "row") + " cut" if chosen.max_length else "",
        counted("bad_rows", "bad row") + " skipped" if summary["bad_rows"] else "",
        counted("left_out", "file") + " left out" if summary["left_out"] else "",
    ]
    return ", ".join(filter(None, parts))


def _details(summary: dict[str, Any]) -> Iterator[str]:
    end, lengths, rebuilt = summary["end_token"], summary["lengths"], summary["rebuilt"]
    ending = f"{end['token']} ({end['id']}) appended to each row" if end else "no token appended"
    if "rows_added" in summary:
        yield f"rows: {summary['rows_added']:,} added, {summary['rows_removed']:,} removed"
    yield f"ids: {summary['id_type']}, {ending}"
    if lengths:
        yield "tokens in a row: " + ", ".join(f"{name} {n:,}" for name, n in lengths.items())
    if rebuilt:
        parts = " and ".join(rebuilt["parts"]).replace("_", "-")
        yield (
            f"{rebuilt['class']} rebuilds the {parts} of tokenizer.json, so these ids are those of "
            "transformers and can differ from those of tokenizers; --as-written gives the latter"
        )
