"""The tables are current. `scripts/probe_unicode.py --check` shows it for every character."""

import random
import runpy
import sys
from pathlib import Path

import pytest
import tokenizers
from support.data import ROOT
from tokenizers import normalizers, pre_tokenizers

from isotok import unicode
from isotok.reference.matching import matcher
from isotok.spec.patterns.builtin import grapheme_cluster
from isotok.spec.patterns.parser import parse
from isotok.unicode import storage
from isotok.unicode.charset import CODE_SPACE, CharSet

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "probe_unicode.py"))
SCALARS, text_of, without = SCRIPT["SCALARS"], SCRIPT["text_of"], SCRIPT["without"]


def around_edges(*sets):
    """The characters on both sides of each edge, and all of Latin-1."""
    edges = (edge for members in sets for edge in members.edges if 0 < edge < CODE_SPACE)
    return CharSet.of_ranges([(0, 256), *((edge - 1, edge + 1) for edge in edges)]) & SCALARS


def stored_sets(table):
    return [storage.parse_charset(members) for members in storage.rows(table).values()]


def stored_text(table):
    return Path(storage.FOLDER, f"{table}.txt").read_text()


def test_every_table_has_a_probe_and_names_the_installed_reference():
    assert {path.stem for path in Path(storage.FOLDER).iterdir()} == {*SCRIPT["PROBES"], "releases"}
    for table in SCRIPT["PROBES"]:
        assert stored_text(table).splitlines()[0].endswith(f"tokenizers {tokenizers.__version__}")


@pytest.fixture
def probe_only(monkeypatch):
    """Narrows the script's idea of every character, which makes its probes quick."""
    script = SCRIPT["main"].__globals__

    def narrow(chars):
        monkeypatch.setitem(script, "SCALARS", chars)
        monkeypatch.setitem(script, "ALL", text_of(chars))
        script["canonical"].cache_clear()

    return narrow


@pytest.mark.parametrize("table", ["stages", "scripts", "classes", "graphemes"])
def test_sets_are_current_at_their_edges(table, probe_only):
    chars = around_edges(*stored_sets(table))
    probe_only(chars)
    probed = [storage.parse_charset(members) for members in SCRIPT["PROBES"][table]().values()]
    assert probed == [members & chars for members in stored_sets(table)]


@pytest.mark.parametrize(
    "table", ["lowercase", "canonical", "compatibility", "combining", "compositions", "folds"]
)
def test_mappings_are_current_in_the_planes_that_have_any(table, probe_only):
    probe_only(CharSet((0, 0x20000, 0x2F800, 0x30000)) & SCALARS)
    assert SCRIPT["table_text"](table) == stored_text(table)


@pytest.mark.parametrize("table", ["properties", "blocks"])
def test_every_property_name_is_current_at_its_edges(table):
    for names, members in zip(storage.rows(table), stored_sets(table), strict=True):
        text = text_of(around_edges(members))
        for name in names.split():
            source = rf"\p{{{name}}}"
            ours = parse(source).members
            assert without(source, text) == "".join(c for c in text if ord(c) not in ours), name


def test_check_reports_a_stale_table_and_leaves_it(tmp_path, monkeypatch, probe_only, capsys):
    probe_only(CharSet.of("Aa"))
    monkeypatch.setitem(SCRIPT["main"].__globals__, "FOLDER", tmp_path)
    statuses = []
    for flags in ["--check"], ["--check"], [], ["--check"]:
        monkeypatch.setattr(sys, "argv", ["probe_unicode.py", "lowercase", *flags])
        statuses.append(SCRIPT["main"]())
    assert statuses == [1, 1, 0, 0]
    assert "lowercase is stale" in capsys.readouterr().out


def test_each_stage_has_its_own_unicode_version():
    assert 0x08E3 in unicode.charset_named("bert_marks")
    assert 0x08D4 not in unicode.charset_named("bert_marks")
    assert 0x166D in unicode.charset_named("punctuation")
    assert 0x2E43 not in unicode.charset_named("punctuation")
    assert 0x1F23B in unicode.decompositions(True)
    assert 0x32FF not in unicode.decompositions(True)
    assert 0x1DF6 not in unicode.charset_named("marks")
    assert len(parse(r"\p{L}").members) == 141_028
    assert 0xA7CE in unicode.lowercase()
    assert 0xA7CE not in parse(r"\p{L}").members
    assert len(unicode.charset_named("numeric")) == 1_924
    assert len(parse(r"\p{N}").members) == 1_911


def test_mappings_load_as_the_reference_applies_them():
    for table, normalizer in [
        (unicode.lowercase(), normalizers.Lowercase()),
        (unicode.decompositions(False), normalizers.NFD()),
        (unicode.decompositions(True), normalizers.NFKD()),
    ]:
        text = " ".join(map(chr, unicode.lowercase() | unicode.decompositions(True)))
        assert text.translate(table) == normalizer.normalize_str(text)
    assert unicode.compositions()[ord("e"), 0x301] == ord("é")
    assert unicode.combining_classes()[0x301] == 230


def test_scripts_are_disjoint_and_told_apart():
    scripts = unicode.scripts()
    everything = CharSet.of_ranges(bounds for script in scripts for bounds in script.ranges())
    assert sum(map(len, scripts)) == len(everything)
    text = "".join(chr(script.edges[0]) + chr(script.edges[-1] - 1) for script in scripts)
    assert len(pre_tokenizers.UnicodeScripts().pre_tokenize_str(text)) == len(scripts)


def test_grapheme_clusters_are_those_that_precompiled_sees():
    rng = random.Random(0)
    kinds = [text_of(members - CharSet.of("\0\n")) for members in stored_sets("graphemes")]
    kinds += [
        "a",
        "©",
        "\u0301",
        "\u0301",
        "\u200d",
        "\u200d",
        "\u094d",
        "\u200c",
        "각",
        "🇩",
        "\u0600",
    ]
    counter, clusters = SCRIPT["lookup_counter"](), matcher(grapheme_cluster())
    for _ in range(20_000):
        text = "".join(map(rng.choice, rng.choices(rng.sample(kinds, 4), k=rng.randint(2, 7))))
        pieces = [text[start:stop] for start, stop in clusters(text)]
        lookups = sum(1 if len(piece.encode()) < 6 else len(piece) for piece in pieces)
        assert lookups == len(counter.normalize_str(text)), ascii(pieces)


def test_grapheme_clusters_of_line_breaks_and_flags():
    pieces = ["\r\n", "\u0301", "\n", "\r", "🇩🇪", "🇩", "👨\u200d👩\u200d👧", "\0"]
    text = "".join(pieces)
    assert [text[start:stop] for start, stop in matcher(grapheme_cluster())(text)] == pieces
