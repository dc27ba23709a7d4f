"""Cut Markdown and Python files with each library's splitter for them, and count the bad cuts.

The files are those of the installed packages, unless folders are named. `markdown-it-py` and `ast`
say where blocks and functions are, and `tokenizers` whether one fits the budget. Every splitter
counts with the same tokenizer on one thread, and gets the budget less the special tokens where it
does not count them. Each round makes a new splitter, so that none profits from the last.
"""

import argparse
import ast
import importlib.metadata
import os
import random
import re
import time
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from unittest import mock

os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1")

import chonkie
import semantic_text_splitter
import tokenizers
import tokie
import tree_sitter_python
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter
from markdown_it import MarkdownIt

from isotok import Tokenizer

WHOLE = {"fence": "code", "code_block": "code", "tr_open": "row", "list_item_open": "item"}
FAULTS = ("heading", "code", "row", "item", "paragraph")


def chonkie_for(structure, file, room):
    counter, level = tokie.Tokenizer.from_json(file), chonkie.RecursiveLevel  # its default
    if structure == "code":
        with mock.patch("tree_sitter_language_pack.download_all"):  # one grammar is enough
            return chonkie.CodeChunker(counter, room, language="python")
    levels = [  # those of its recipe for Markdown, which it would download
        level(["#" * depth for depth in range(6, 0, -1)], include_delim="next"),
        *map(level, (["\n\n", "\n\r"], ["\n", "\r"], [". ", "! ", "? "], None)),
    ]
    return chonkie.RecursiveChunker(counter, room, chonkie.RecursiveRules(levels))


def splitters(structure, file, reference, budget):
    """By name, a function that makes a function from a text to the texts of its chunks."""
    room = budget - reference.num_special_tokens_to_add(False)

    def ours():
        tok = Tokenizer.from_file(file, threads=1)
        return lambda text: [chunk.text for chunk in tok.chunk(text, budget, structure=structure)]

    def langchain():
        return RecursiveCharacterTextSplitter.from_language(
            Language.PYTHON if structure == "code" else Language.MARKDOWN,
            chunk_size=room,
            chunk_overlap=0,
            length_function=lambda text: len(reference.encode(text, add_special_tokens=False)),
        ).split_text

    def semantic():
        if structure == "code":
            kind, grammar = semantic_text_splitter.CodeSplitter, [tree_sitter_python.language()]
        else:
            kind, grammar = semantic_text_splitter.MarkdownSplitter, []
        return kind.from_huggingface_tokenizer(*grammar, reference, room).chunks

    def of_chonkie():
        chunker = chonkie_for(structure, file, room)
        return lambda text: [chunk.text for chunk in chunker.chunk(text)]

    return {
        "isotok": ours,
        "LangChain": langchain,
        "semantic-text-splitter": semantic,
        "chonkie": of_chonkie,
    }


def cuts_of(text, pieces):
    """For each cut, how many characters other than whitespace are before it.

    That finds it even where a splitter changes the case of its text, or its spaces.
    """
    visible, cuts, position = "".join(text.split()), [], 0
    for piece in filter(None, ("".join(piece.split()) for piece in pieces)):
        found = visible.find(piece, position, position + len(piece) + 100)
        position = max(found, position) + len(piece)
        cuts.append(position)
    return cuts[:-1]


def markdown_units(text):
    """The kind, first line and end line of each heading and block."""
    blank_front = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    kinds = WHOLE | {"heading_open": "heading", "paragraph_open": "paragraph"}
    tokens = MarkdownIt("commonmark").enable("table").parse(blank_front)
    return [(kinds[token.type], *token.map) for token in tokens if token.type in kinds]


def python_units(text):
    """Each function with its decorators."""
    return [
        ("function", min(part.lineno for part in [node, *node.decorator_list]) - 1, node.end_lineno)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]


def fitting_units(text, units, reference, budget):
    """Those that fit, in the places of `cuts_of`."""
    lines, before = text.split("\n"), [0]
    for line in lines:
        before.append(before[-1] + len("".join(line.split())))
    sources = ["\n".join(lines[first:end]).rstrip() for _, first, end in units]
    sizes = map(len, reference.encode_batch_fast(sources))
    return [
        (kind, before[first], before[end])
        for (kind, first, end), size in zip(units, sizes, strict=True)
        if size <= budget
    ]


def faults_of(units, cuts):
    """A cut counts once, for the first of its faults. A function counts once, too."""
    by_cut, functions = {}, 0
    for kind, start, end in units:
        inside = cuts[bisect_right(cuts, start) : bisect_right(cuts, end - (kind != "heading"))]
        if kind == "function":
            functions += bool(inside)
            continue
        for cut in inside:
            by_cut[cut] = min(by_cut.get(cut, kind), kind, key=FAULTS.index)
    return Counter(by_cut.values()) + Counter(function=functions)


def timed(make, documents):
    split = make()
    split("# Load what is loaded on first use.\n\n" * 500)
    began = time.process_time()
    pieces = list(map(split, documents))
    return time.process_time() - began, pieces


def read(path):
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return ""


def documents_in(folders, structure, size):
    """A random choice of about `size` bytes, from the files of 2 to 100 KB."""
    suffix, texts = ".py" if structure == "code" else ".md", []
    paths = [path for folder in folders for path in folder.rglob(f"*{suffix}")]
    for package in [] if folders else importlib.metadata.distributions():
        paths += [file.locate() for file in package.files or () if file.suffix == suffix]
        if suffix == ".md" and "markdown" in package.metadata.get("Description-Content-Type", ""):
            texts.append(package.metadata.get_payload())
    choices = sorted({*texts, *paths}, key=str)
    random.Random(0).shuffle(choices)
    for choice in choices:
        text = choice if isinstance(choice, str) else read(choice)
        if size > 0 and 2_000 <= len(text) <= 100_000:
            size -= len(text.encode())
            yield text


def compare(structure, given, reference):
    documents = list(documents_in(given.folders, structure, given.bytes))
    budget, units_of = given.max_tokens, python_units if structure == "code" else markdown_units
    units = [fitting_units(text, units_of(text), reference, budget) for text in documents]
    size, functions = sum(len(text.encode()) for text in documents), sum(map(len, units))
    fitting = f", {functions:,} functions that fit" if structure == "code" else ""
    print(f"{structure}: {len(documents)} files, {size / 1e6:.1f} MB{fitting}")
    ours = None
    for name, make in splitters(structure, given.tokenizer, reference, budget).items():
        if given.only and name not in given.only:
            continue
        seconds, pieces = timed(make, documents)
        for _ in range(min(int(given.seconds / seconds), 9)):
            seconds = min(seconds, timed(make, documents)[0])
        ours = ours or seconds
        cuts = list(map(cuts_of, documents, pieces))
        faults = sum(map(faults_of, units, cuts), Counter())
        sizes = list(map(len, reference.encode_batch_fast([p for ps in pieces for p in ps])))
        fill = sum(min(each, budget) for each in sizes) / (budget * len(sizes))
        whole, what = (functions, "functions") if fitting else (sum(map(len, cuts)), "cuts")
        print(
            f"  {name:23}{size / seconds / 1e6:5.1f} MB/s {seconds / ours:5.1f}x, {fill:.0%} full,"
            f" {sum(each > budget for each in sizes)} over, {faults.total()} of {whole} {what}"
            f" ({faults.total() / whole:.1%}): {dict(faults)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", help="a tokenizer.json")
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--structure", choices=("markdown", "code"), help="default: both")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run just these splitters")
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--bytes", type=int, default=1_000_000, help="of each kind of file")
    parser.add_argument("--seconds", type=float, default=1, help="for a splitter's further rounds")
    given = parser.parse_args()
    reference = tokenizers.Tokenizer.from_file(given.tokenizer)
    reference.no_padding()
    reference.no_truncation()
    for structure in [given.structure] if given.structure else ["markdown", "code"]:
        compare(structure, given, reference)


if __name__ == "__main__":
    main()
