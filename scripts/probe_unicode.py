"""Write src/isotok/unicode/tables/ from what the installed `tokenizers` does to every character.

Its stages use four Unicode versions between them, so no Unicode database can stand in for it.
`unicodedata` and `regex` only propose names and values here; the reference confirms each one.
"""

import argparse
import struct
import sys
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import tokenizers
from regex._regex_core import PROPERTIES
from tokenizers import Regex, decoders, normalizers, pre_tokenizers

from isotok.unicode.charset import CharSet
from isotok.unicode.storage import FOLDER, HEADER, format_charset, format_text

SCALARS = CharSet((0, 0xD800, 0xE000, 0x110000))
ALL = "".join(map(chr, SCALARS))
HANGUL_SYLLABLES = CharSet((0xAC00, 0xD7A4))
SEPARATOR = "\u0378"  # unassigned, so no normalizer changes it or produces it
POSIX_BRACKETS = (
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
)


def charset(chars):
    """`CharSet.of`, fast enough for a million characters."""
    member = np.zeros(0x110001, np.int8)
    member[np.frombuffer("".join(chars).encode("utf-32-le"), np.uint32)] = 1
    return CharSet(tuple(np.flatnonzero(np.diff(member, prepend=0)).tolist()))


def text_of(members):
    return "".join(map(chr, members))


def images(normalizer, inputs):
    """What the normalizer makes of each input on its own."""
    inputs = [text for text in inputs if SEPARATOR not in text]
    outputs = normalizer.normalize_str(SEPARATOR.join(inputs)).split(SEPARATOR)
    return {text: image for text, image in zip(inputs, outputs, strict=True) if image != text}


def mapped_to(image, changes):
    return charset(char for char in changes if changes[char] == image)


def pieces(pre_tokenizer, text):
    return [piece for piece, _ in pre_tokenizer.pre_tokenize_str(text)]


def charset_rows(named):
    return {name: format_charset(members) for name, members in named.items()}


def mapping_rows(mapping):
    return {format_text(key): format_text(mapping[key]) for key in sorted(mapping)}


def bert_changes(step):
    steps = dict.fromkeys(
        ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False
    )
    return images(normalizers.BertNormalizer(**steps | {step: True}), ALL)


def probe_stages():
    words = pre_tokenizers.Whitespace()
    nmt = images(normalizers.Nmt(), ALL)
    return charset_rows(
        {
            "whitespace": SCALARS - charset(pieces(pre_tokenizers.WhitespaceSplit(), ALL)),
            "word": charset(
                run for run in pieces(words, ALL) if pieces(words, "a" + run[0]) == ["a" + run[0]]
            ),
            "punctuation": SCALARS - charset(pieces(pre_tokenizers.Punctuation("removed"), ALL)),
            "numeric": charset(pieces(pre_tokenizers.Digits(), ALL)[1::2]),
            "marks": mapped_to("", images(normalizers.StripAccents(), ALL)),
            "bert_deleted": mapped_to("", bert_changes("clean_text")),
            "bert_chinese": charset(bert_changes("handle_chinese_chars")),
            "bert_marks": mapped_to("", bert_changes("strip_accents")),
            "nmt_deleted": mapped_to("", nmt),
            "nmt_spaces": mapped_to(" ", nmt),
        }
    )


def probe_lowercase():
    return mapping_rows(images(normalizers.Lowercase(), ALL))


@cache
def canonical():
    return images(normalizers.NFD(), text_of(SCALARS - HANGUL_SYLLABLES))


def probe_canonical():
    return mapping_rows(canonical())


def probe_compatibility():
    """Only where NFKD differs from NFD."""
    changes = images(normalizers.NFKD(), text_of(SCALARS - HANGUL_SYLLABLES))
    return mapping_rows(dict(changes.items() - canonical().items()))


def probe_combining():
    """Only the order of the classes shows, so Python supplies the numbers, which never change."""
    nfd = normalizers.NFD()
    stable = text_of(SCALARS - HANGUL_SYLLABLES - charset(canonical()))
    # Between a mark of the last class and one of the first, only a starter prevents reordering.
    marks = [text[1] for text in images(nfd, (f"\u0345{char}\u0334" for char in stable))]
    for order in marks, marks[::-1]:
        assert nfd.normalize_str("".join(order)) == "".join(
            sorted(order, key=unicodedata.combining)
        )
    return charset_rows(
        {
            str(number): charset(mark for mark in marks if unicodedata.combining(mark) == number)
            for number in sorted(set(map(unicodedata.combining, marks)))
        }
    )


def probe_compositions():
    nfc = normalizers.NFC()
    pairs = {
        text_of(int(code, 16) for code in unicodedata.decomposition(char).split()): char
        for char in canonical()
        if nfc.normalize_str(char) == char
    }
    assert images(nfc, pairs) == pairs
    return mapping_rows(pairs)


def probe_scripts():
    """The scripts have no visible names; each is listed under its first character."""
    splitter = pre_tokenizers.UnicodeScripts()
    known = CharSet()
    for neighbour in "a1":  # a character with a script is cut off from at least one of these
        cut = pieces(splitter, neighbour + neighbour.join(ALL) + neighbour)
        known |= charset(piece for piece in cut if neighbour not in piece)
    scripts = {}
    for run in pieces(splitter, text_of(known)):
        same = (first for first in scripts if len(pieces(splitter, first + run[0])) == 1)
        scripts.setdefault(next(same, run[0]), []).append(run)
    return charset_rows({format_text(first): charset(runs) for first, runs in scripts.items()})


def lookup_counter():
    """A Precompiled normalizer that writes one x for each lookup, and leaves LF alone.

    A cluster under six bytes is one lookup, a longer one takes a lookup for each character.
    """
    root, leaf, has_leaf = 256, 1, 1 << 8
    trie = [root << 10] + [0] * 511
    for byte in set(range(1, 256)) - {ord("\n")}:
        trie[root ^ byte] = (root ^ byte ^ leaf) << 10 | has_leaf | byte
    return normalizers.Precompiled(struct.pack("<513I", 4 * len(trie), *trie) + b"x\0")


def probe_graphemes():
    """Most contexts end in a letter and U+0301, which are one lookup only as a cluster apart."""
    counter = lookup_counter()
    fixed_controls = CharSet.of("\0\r\n")  # these would upset the counter

    def taking(lookups, context, candidates=SCALARS - fixed_controls):
        chars = text_of(candidates)
        before, after = context.split("_")
        text = before + f"{after}\n{before}".join(chars) + after
        counts = map(len, counter.normalize_str(text).split("\n"))
        return charset(char for char, count in zip(chars, counts, strict=True) if count == lookups)

    attached = taking(1, "a_")
    prepend = taking(1, "_a")
    before_vowel = taking(3, "_\u1161\u0301") - prepend
    before_final = taking(3, "_\u11a8\u0301") - prepend
    linker = taking(4, "क_क\u0301") - prepend
    return charset_rows(
        {
            "control": taking(2, "_\u0301\u0301") | fixed_controls,
            "prepend": prepend,
            "attached": attached,
            "extend": taking(5, "©_\u200d©\u0301", attached),
            "pictographic": taking(4, "_\u200d©\u0301"),
            "consonant": taking(4, "_\u094dक\u0301"),
            "linker": linker,
            "conjunct_extend": taking(5, "क_\u094dक\u0301", attached) - linker,
            "l": before_vowel - before_final,
            "v": (before_vowel & before_final) - HANGUL_SYLLABLES,
            "t": before_final - before_vowel - HANGUL_SYLLABLES,
            "lv": before_vowel & HANGUL_SYLLABLES,
        }
    )


def without(pattern, text):
    """The decoder is the quickest way to the regex engine: it tracks no offsets."""
    return decoders.Replace(Regex(pattern), "").decode([text])


def matched_by(one_character):
    return SCALARS - charset(without(f"{one_character}+", ALL))


def probe_classes():
    brackets = [f"[[:{name}:]]" for name in POSIX_BRACKETS.split()]
    sources = [r"\w", r"[\w]", r"\d", r"\s", r"\h", *brackets]
    return charset_rows({source: matched_by(source) for source in sources})


def property_members(name):
    """None if the reference does not know the name."""
    try:
        return charset(without(rf"[^\p{{{name}}}]+", ALL))
    except Exception as error:  # tokenizers raises nothing narrower
        if "invalid character property name" not in str(error):
            raise
        return None


def property_rows(candidates):
    """Names with the same members share a row."""
    names = {}
    for name in sorted({name.lower() for name in candidates if name.isalnum()}):
        if (members := property_members(name)) is not None:
            names.setdefault(members, []).append(name)
    return charset_rows({" ".join(aliases): members for members, aliases in names.items()})


def probe_properties():
    binary = [name for name, (_, values) in PROPERTIES.items() if "YES" in values]
    others = ["ascii", "newline", "xposixpunct"]
    return property_rows([*PROPERTIES["GC"][1], *PROPERTIES["SC"][1], *binary, *others])


def probe_blocks():
    return property_rows("in" + name for name in PROPERTIES["BLOCK"][1])


def probe_folds():
    """Each character that (?i) equates with others, mapped to the one text that stands for all."""
    cased = text_of(matched_by(r"[\p{Changes_When_Casemapped}\p{Changes_When_Casefolded}]"))
    assert matched_by(f"(?i:[{cased}])") == charset(cased)
    apart = " ".join(cased)
    first = {char: min(set(apart) - set(without(f"(?i:{char})", apart)) or char) for char in cased}
    folds = {char: fold for char, fold in first.items() if fold != char}
    for char in cased:
        if len(spelled := char.casefold()) > 1:
            assert without(f"(?i:{char})", spelled) == ""
            folds[char] = "".join(first.get(letter, letter) for letter in spelled)
    return mapping_rows(folds)


PROBES = {
    name.removeprefix("probe_"): probe
    for name, probe in list(globals().items())
    if name.startswith("probe_")
}


def table_text(name):
    rows = "".join(f"{key}: {value}".rstrip() + "\n" for key, value in PROBES[name]().items())
    return f"{HEADER}, probed from tokenizers {tokenizers.__version__}\n{rows}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(PROBES)} (default: all)")
    parser.add_argument("--check", action="store_true", help="compare and write nothing")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(PROBES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    stale = False
    for name in arguments.tables or PROBES:
        path, text = Path(FOLDER, f"{name}.txt"), table_text(name)
        current = path.exists() and path.read_text("ascii") == text
        if not current and not arguments.check:
            path.write_text(text, "ascii", newline="\n")
        print(
            name,
            "is current" if current else "is stale" if arguments.check else "written",
            flush=True,
        )
        stale |= not current
    return int(stale and arguments.check)


if __name__ == "__main__":
    sys.exit(main())
