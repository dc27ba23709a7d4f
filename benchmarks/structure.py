"""Cut the files below some folders with each library's splitter for them, and count the faults.

Each format's own parser says where blocks, headings and functions are, and `tokenizers` whether one
fits the budget. Every splitter runs on one thread. Each round makes a new one, so that none profits
from the last.
"""

import argparse
import os
import random
import re
import time
from bisect import bisect_right
from collections import Counter
from functools import partial
from pathlib import Path

os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1")

import judges
import tokenizers
from splitters import MAKERS, STRUCTURES

from isotok import Tokenizer
from isotok.chunking import as_markdown

FAULTS = ("heading", "code", "row", "item", "paragraph")
PATTERNS = {"md": ("*.md", "*.mdx"), "rst": ("*.rst", "*.rst.txt"), "cpp": ("*.cpp", "*.hpp")}
KINDS = [*STRUCTURES, *judges.GRAMMARS]
CONVERTED = ("html", "ipynb")
BASE64 = re.compile(r"(?=\D{0,99}\d)[A-Za-z0-9+/]{100}")
LONG = 15_000  # characters, from which on a file is edited
SENTENCE = "The keeper climbs the stairs at dusk, and trims the wick before any ship is near. "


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


def judged(kind, text):
    """The text that isotok's chunks are cut from, its units, and its headings."""
    if kind in CONVERTED:
        text = as_markdown(text, STRUCTURES[kind])
    if kind in judges.GRAMMARS:
        return text, *judges.code(text, kind)
    if kind == "txt":
        return text, [], []
    return text, *(judges.rst if kind == "rst" else judges.markdown)(text)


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


def wrong_headings(kind, source, headings, chunks):
    """In HTML, they must also be those of the page itself."""
    lines, known = [line for line, _ in headings], kind == "html" and judges.html_paths(source)
    for chunk in chunks:
        after = bisect_right(lines, chunk.lines[0] - 1)
        found = tuple(filter(None, map(judges.letters, chunk.headings)))
        if found != (headings[after - 1][1] if after else ()) or (known and found not in known):
            yield chunk


def edits(kind, text, count):
    """Copies with a paragraph, or in code a comment, added at a blank line."""
    chance = random.Random(len(text))
    places = [found.end() for found in re.finditer(r"\n\n(?=\w)", text)]
    for place in chance.sample(places, min(count, len(places))):
        added = ("# " if kind == "py" else "") + SENTENCE * chance.randint(1, 6)
        yield f"{text[:place]}{added.strip()}\n\n{text[place:]}"


def timed(make, documents):
    split = make()
    split(min(documents, key=len) + " ")  # loads what is loaded on first use
    began = time.process_time()
    pieces = list(map(split, documents))
    return time.process_time() - began, pieces


def read(path):
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return ""


def documents_in(folders, kind, size):
    """A random choice of about `size` bytes, from the files of 2 to 300 KB."""
    patterns = PATTERNS.get(kind, [f"*.{kind}"])
    paths = sorted({path for folder in folders for each in patterns for path in folder.rglob(each)})
    random.Random(0).shuffle(paths)
    for path in paths:
        if size > 0 and path.is_file() and 2_000 <= path.stat().st_size <= 300_000:
            size -= path.stat().st_size
            yield read(path)


def compare(kind, documents, given, reference):
    budget, size = given.max_tokens, sum(len(text.encode()) for text in documents)
    texts, units, headings = zip(*(judged(kind, text) for text in documents), strict=True)
    units = list(map(partial(fitting_units, reference=reference, budget=budget), texts, units))
    print(f"{kind}: {len(documents)} files, {size / 1e6:.1f} MB")
    navigation = [judges.html_navigation(text) if kind == "html" else () for text in documents]
    for name in given.only or MAKERS:
        make = partial(MAKERS[name], kind, given.tokenizer, reference, budget)
        if not (split := make()):
            continue
        seconds, pieces = timed(make, documents)
        for _ in range(min(int(given.seconds / seconds), 9)):
            seconds = min(seconds, timed(make, documents)[0])
        sizes = list(map(len, reference.encode_batch_fast([p for ps in pieces for p in ps])))
        fill = sum(min(each, budget) for each in sizes) / (budget * len(sizes))
        facts = [f"{size / seconds / 1e6:5.1f} MB/s", f"{len(sizes)} chunks", f"{fill:.0%} full"]
        facts.append(f"{sum(each > budget for each in sizes)} over")
        if any(units) and (name == "isotok" or kind not in CONVERTED):
            cuts = list(map(cuts_of, texts, pieces))
            faults = sum(map(faults_of, units, cuts), Counter())
            what, whole = ("functions", units) if kind in judges.GRAMMARS else ("cuts", cuts)
            whole = sum(map(len, whole))
            facts.append(f"{faults.total()} of {whole} {what} bad ({faults.total() / whole:.1%})")
        if any(headings) and name == "isotok":
            chunk = Tokenizer.from_file(given.tokenizer).chunk
            chunks = (chunk(text, budget, structure=STRUCTURES[kind]) for text in documents)
            wrong = map(partial(wrong_headings, kind), documents, headings, chunks)
            facts.append(f"{sum(len([*some]) for some in wrong)} with wrong headings")
        if kind in CONVERTED:
            junk = sum(
                bool(BASE64.search(re.sub(" ?([+/]) ?", r"\1", piece)))
                or any(run in piece for run in runs)
                for some, runs in zip(pieces, navigation, strict=True)
                for piece in some
            )
            facts.append(f"{junk} with base64 or navigation")
        elif kind in ("md", "rst", "txt", "py") and (
            changed := [
                (Counter(split(edited)) - Counter(before)).total()
                for text, before in zip(documents, pieces, strict=True)
                if len(text) >= LONG
                for edited in edits(kind, text, given.edits)
            ]
        ):
            mean = sum(changed) / len(changed)
            facts.append(
                f"{mean:.1f} changed by each of {len(changed)} edits, at most {max(changed)}"
            )
        print(f"  {name:23}{', '.join(facts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", help="a tokenizer.json")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="of files")
    parser.add_argument("--only", nargs="+", choices=MAKERS, help="run just these splitters")
    parser.add_argument("--edits", type=int, default=3, help="of each long file")
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--bytes", type=int, default=1_000_000, help="of each kind of file")
    parser.add_argument("--seconds", type=float, default=1, help="for a splitter's further rounds")
    given = parser.parse_args()
    reference = tokenizers.Tokenizer.from_file(given.tokenizer)
    reference.no_padding()
    reference.no_truncation()
    for kind in given.kinds:
        if documents := [*filter(None, documents_in(given.folders, kind, given.bytes))]:
            compare(kind, documents, given, reference)


if __name__ == "__main__":
    main()
