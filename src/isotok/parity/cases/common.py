"""Inputs that ports get wrong whatever the model."""

from collections.abc import Iterator
from itertools import product

from isotok.parity.cases.case import Case, tagged
from isotok.unicode import charset_named

_AS_THEY_ARE = {
    "empty": [""],
    "prose": [
        "Hello, world!",
        "The keeper's lamp isn't lit; they'll say I'M late, and WE'VE heard it.",
        "camelCase HTTPServer snake_case kebab-case iPhone",
        "if (a[i] <= 0x1F) {\n\treturn -1;\n}\n",
        "https://example.com/a/b?c=1&d=%20#e me@example.com",
        "$1,234.50 -3.14e10 12:30 1/2 50%",
    ],
    "numbers": ["1234567890123"[:length] for length in range(1, 14)],
    "spaces": [
        form.format(" " * length)
        for length in (1, 2, 3, 4, 5, 8, 9, 17, 33)
        for form in ("{}", "{}a", "a{}", "a{}b", "a{}1", "a{}.", "a{}\nb", "a\n{}b")
    ],
    # Newer normal forms than the reference's reorder these marks and compose these pairs.
    "unicode-version": [
        *(f"a\u0345{mark}" for mark in "\u1df6\u07fd\u0eba\u1abf\u0898\U00010efd\u0897\u1acf"),
        *("\U00011935\U00011930", "\U00011938", "\U000105d2\u0307", "\U000105c9"),
    ],
    "long-word": ["ab" * 150, "1" * 300, "." * 300, " " * 300, "灯" * 300, "the " * 600],
}

# Each of these is tried alone and beside letters and spaces.
_IN_CONTEXT = {
    "nul": ["\0", "\0\0"],
    "line-ends": ["\r\n", "\n\r", "\n\n", "\r\n\r\n", "\n\n\n", ".\n", ".\r\n", "\n \n", "\t\t"],
    "controls": [*"\x01\x08\x1b\x1c\x1f\x7f\x80\x9f"],
    "invisible": [*"\xad\u180e\u200b\u200c\u200d\u200e\u202e\u2060\ufeff"],
    "combining-marks": ["\u0301", "é", "e\u0301", "E\u0301", "a\u0301\u0323", "1\ufe0f\u20e3"],
    "beyond-16-bits": ["😀", "𐐀", "𝐀", "𝟏", "𠀀", "👩\u200d🚀", "👍🏽", "🇳🇴", "\U000e0041"],
    "not-characters": [*"\ud7ff\ue000\ufffd\ufffe\uffff\u0378\U0010ffff"],
    "case": ["A", "É", "İ", "ı", "ß", "ẞ", "ſ", "\u212a", "ǅ", "Σ", "ΟΣ", "ς"],
    "compatibility": ["ﬁ", "Ａ", "ｶﾞ", "²", "½", "Ⅷ", "…", "™", "\u212b", "¨"],
    # Assigned after Unicode 8, 9, 14, 15 and 16: no stage of the reference has the newest tables.
    "unicode-version": [*"\u08d4\u2e43\u1df6\u32ff\U0001f16c\U0001e030\u1c89\ua7ce\ua7f1\u088f"],
    "scripts": ["灯台", "ひらカナー", "한글", "\u1112\u1161\u11ab", "мир", "हिन्दी", "น้ำ"],
    "right-to-left": ["سلام", "\u05e9\u05b8\u05c1\u05dd"],
    "markers": ["▁", "▁▁", "Ġ", "Ċ", "##", "</w>", "<0x41>", "<unk>", "[UNK]"],
    "escapes": ['"', "\\", "\\n", "\\u0041", "%s", "$1", "&amp;", "'", "’s", "``", "''"],
}  # fmt: skip
_CONTEXTS = ("{0}", "{0}a", "a{0}", "a{0}b", "a {0} b", "a{0}{0}b")


def cases() -> Iterator[Case]:
    for feature, texts in _AS_THEY_ARE.items():
        yield from tagged(f"text/{feature}", texts)
    whitespace = [*map(chr, charset_named("whitespace"))]
    for feature, parts in {**_IN_CONTEXT, "whitespace": whitespace}.items():
        texts = [context.format(part) for part in parts for context in _CONTEXTS]
        yield from tagged(f"text/{feature}", texts)
    runs = ("".join(run) for size in (2, 3, 4) for run in product(" \n\t\r", repeat=size))
    yield from tagged("text/whitespace-runs", (f"{run}a{run}" for run in runs))
    yield from tagged("text/class-triples", map("".join, product("eT1.' \n", repeat=3)))
    yield from tagged("text/ascii", (f"a{char}b {char}{char}" for char in map(chr, range(128))))
