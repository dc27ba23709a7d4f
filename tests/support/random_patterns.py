"""Random patterns in Oniguruma's dialect, texts for them, and what the reference finds."""
# ruff: noqa: SIM905

from tokenizers import Regex, decoders, pre_tokenizers

ALPHABETS = [
    "ab",
    "aab \n",
    "abAB1 \n\r-_",
    "sSſßẞtfiﬁﬀﬃﬆ",
    "kKKiIİı\u0307σςΣéÉÿµ",
    "a²½é\u200d\u0301一あ😀\x85\xa0.]&^",
    "ιΙ\u0345\u0308\u0301ΐᾳᾼαǅǆŉʼn",
]
CLASS_ESCAPES = r"""\w \W \d \D \s \S \h \H \p{L} \P{L} \p{Lu} \p{^Ll} \p{N} \p{M} \p{Han} \p{Word}
    \P{Word} \p{Punct} \p{Latin} \p{Any}""".split()
POSIX = "[:alpha:] [:^alpha:] [:upper:] [:punct:] [:word:] [:^space:] [:ascii:] [:^ascii:]".split()
SPECIALS = r". . . ^ $ \A \z \Z \b \B \G \R \N \O \1 \1 \2 \k<n> (?i) (?-i) (?m) (?x) (?#c)".split()
OPENERS = "( ( ( (?: (?: (?: (?: (?i: (?i: (?-i: (?m: (?x: (?> (?= (?! (?<= (?<! (?<n>".split()
QUANTIFIERS = """? * + ? * + ?? *? +? ?+ *+ ++ {0} {1} {2} {1,} {2,} {,2} {1,2} {2,3} {1,2}? {2,}?
    {1,2}+ {2}? {2}+ {2,1} {1,1} {0,1} {1}? {1}+ {2,2}?""".split()
NOISE = [*"()[]{}|?*+-^&,:\\# 01", "&&", "[^", r"\x", r"\0", r"\c", r"\p", r"\e", r"\-"]


def random_pattern(rng, alphabet):
    def character():
        char = rng.choice(alphabet)
        if rng.random() < 0.9:
            return char
        as_bytes = "".join(rf"\x{byte:02x}" for byte in char.encode())
        return rng.choice([rf"\x{{{ord(char):x}}}", as_bytes])

    def member(depth):
        kind = rng.random()
        if kind < 0.5:
            return character()
        if kind < 0.65:
            return "-".join(sorted(rng.choices(alphabet, k=2)))
        if kind < 0.85:
            return rng.choice(CLASS_ESCAPES + POSIX)
        return bracket(depth - 1) if depth and kind < 0.95 else "&&"

    def bracket(depth):
        members = "".join(member(depth) for _ in range(rng.randint(1, 3)))
        return rng.choice(["[", "[", "[^"]) + members + "]"

    def item(depth):
        kind = rng.random()
        if kind < 0.4:
            atom = character()
        elif kind < 0.52:
            atom = bracket(2)
        elif kind < 0.58:
            atom = rng.choice(CLASS_ESCAPES)
        elif kind < 0.72 or not depth:
            atom = rng.choice(SPECIALS)
            if atom not in (".", r"\1", r"\R"):
                return atom
        else:
            atom = rng.choice(OPENERS) + alternation(depth - 1) + ")"
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < 0.35 else "")

    def alternation(depth):
        lengths = rng.choices([0, 1, 2, 3, 4], [1, 12, 10, 6, 2], k=rng.choice([1, 1, 1, 2, 3]))
        return "|".join("".join(item(depth) for _ in range(length)) for length in lengths)

    source = rng.choice(["", "", "", "(?i)"]) + alternation(rng.randint(1, 3))
    if rng.random() < 0.1:
        place = rng.randint(0, len(source))
        source = source[:place] + rng.choice(NOISE) + source[place:]
    return source


def backtracking_pattern(rng, alphabet):
    """Few letters and many repeats, where the shortcuts of a regex engine go wrong."""
    captures = 0

    def item(depth):
        nonlocal captures
        kind = rng.random()
        if kind < 0.08:
            return rng.choice(["^", "$", r"\z", r"\A", "(?<=a)", "(?<!b)", "(?<=^|a+b)", "(?!a)"])
        if kind < 0.25 and captures:
            atom = f"\\{rng.randint(1, captures)}"
        elif kind < 0.65 or not depth:
            atom = rng.choice([*alphabet, *alphabet, ".", "[^a]", "[ab]", r"\O"])
        else:
            opener = rng.choice(["(", "(", "(", "(?:", "(?:", "(?:", "(?>", "(?=", "(?!"])
            atom = opener + alternation(depth - 1) + ")"
            captures += opener == "("
            if opener in ("(?=", "(?!"):
                return atom
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < 0.5 else "")

    def alternation(depth):
        lengths = rng.choices([1, 1, 2, 2, 3], k=rng.choice([1, 1, 2]))
        return "|".join("".join(item(depth) for _ in range(length)) for length in lengths)

    return alternation(rng.randint(1, 2)) + item(0)


def random_texts(rng, alphabet, count=12):
    return ["".join(rng.choices(alphabet, k=rng.randint(1, 12))) for _ in range(count)]


def expected_matches(source, texts):
    """For each text, the spans that are not empty, and the text with a dot for every match."""
    pattern = Regex(source)
    split = pre_tokenizers.Split(pattern, "removed", invert=True)
    replace = decoders.Replace(pattern, "·")
    return [
        ([span for _, span in split.pre_tokenize_str(text)], replace.decode([text]))
        for text in texts
    ]


def as_observed(text, spans):
    """`spans` in the form of `expected_matches`."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    gaps = (text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
    return [(start, stop) for start, stop in spans if start < stop], "·".join(gaps)
