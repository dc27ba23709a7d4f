"""`chunk_id`, `--update`, and what git ignores."""

import json
import shutil
import subprocess
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support.corpus import MODEL, command, corpus, files_in, identities, manifest_in, rows_in
from support.data import FIXTURES

from isotok.cli import main
from isotok.corpus import swapping

FLAGS = "--chunk", 40, "--shard-size", "1K"


def page(name, paragraphs=12):
    return f"# {name}\n\n" + "".join(f"The keeper lit lamp {n}.\n\n" for n in range(paragraphs))


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs" / "more").mkdir(parents=True)
    for name in "b", "c", "d", "e", "f", "g", "more/h":
        (tmp_path / "docs" / f"{name}.md").write_text(page(name))
    return tmp_path / "docs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def by_id(out):
    rows = rows_in(out)
    found = {row["chunk_id"]: (row["text"], row["start"], row["input_ids"]) for row in rows}
    assert len(found) == len(rows)
    return found


def edit(docs):
    (docs / "a.md").write_text(page("a"))
    (docs / "b.md").write_text(page("b") + "Ships passed.")
    (docs / "c.md").unlink()


def test_ids_are_the_same_in_both_commands_and_in_another_place(docs, out, tmp_path, capsys):
    (docs / "rows.jsonl").write_text('{"text": "the same"}\n' * 200)  # for several shards
    corpus(out, docs, *FLAGS)
    moved = shutil.move(docs, tmp_path / "moved")
    assert main(["chunk", str(MODEL), str(moved), "--jsonl", "--max-tokens", "40"]) == 0
    printed = map(json.loads, capsys.readouterr().out.splitlines())
    assert [row["chunk_id"] for row in printed] == list(by_id(out))


@pytest.mark.parametrize("can_exchange", [True, False])
def test_only_the_shards_of_changed_files_are_made_again(docs, out, can_exchange, monkeypatch):
    if not can_exchange:
        monkeypatch.setattr(swapping, "_exchanged", lambda *paths: False)
    corpus(out, docs, *FLAGS)
    (out / "notes.txt").write_text("mine")
    before, shards = by_id(out), identities(out)
    edit(docs)
    assert "add --update" in corpus(out, docs, *FLAGS).errors
    summary = json.loads(corpus(out, docs, *FLAGS, "--update", "--json").output)
    corpus(fresh := out.with_name("fresh"), docs, *FLAGS)
    assert (after := by_id(out)) == by_id(fresh)
    assert summary["rows_added"] == len(after.keys() - before.keys()) > 0
    assert summary["rows_removed"] == len(before.keys() - after.keys()) > 0
    assert len(shards.items() & identities(out).items()) == len(shards) - 1 > 0
    assert (out / "notes.txt").read_text() == "mine"
    assert {path.name for path in out.parent.iterdir()} == {"docs", "out", "fresh"}
    shards = identities(out)
    assert corpus(out, docs, *FLAGS).status == 0
    assert "rows: 0 added, 0 removed" in corpus(out, docs, *FLAGS, "--update").output
    assert identities(out) == shards


@pytest.mark.parametrize(
    ("flags", "name", "content"),
    [
        ((), "a.md", "# Oil"),
        (("--chunk", 40), "a.md", "# Oil"),
        (("--chunk", 40, "--structure", "markdown"), "a.md", "# Oil"),
        (("--keep", "id"), "a.jsonl", '{"text": "Oil", "id": 0.5}'),
    ],
)
def test_a_file_that_changes_the_columns_changes_them_in_all_shards(
    tmp_path, out, flags, name, content
):
    (data := tmp_path / "data").mkdir()
    (data / "rows.jsonl").write_text('{"text": "The keeper lit the lamp.", "id": 1}')
    flags = *flags, "--shard-size", 48
    corpus(out, data, *flags)
    for step, change in enumerate((lambda file: file.write_text(content), Path.unlink)):
        change(data / name)
        assert "add --update" in corpus(out, data, *flags).errors
        assert corpus(out, data, *flags, "--update").status == 0
        corpus(fresh := tmp_path / f"fresh{step}", data, *flags)
        schemas = [pq.read_schema(file) for each in (out, fresh) for file in each.glob("*.parquet")]
        assert all(schema == schemas[0] for schema in schemas)
        assert sorted(map(str, rows_in(out))) == sorted(map(str, rows_in(fresh)))


def test_a_failed_update_leaves_the_folder_as_it_was(docs, out):
    corpus(out, docs, *FLAGS, "--update")
    before = files_in(out)
    edit(docs)
    assert "chunk was 40, not 50" in corpus(out, docs, *FLAGS, "--chunk", 50, "--update").errors
    (docs / "z.ipynb").write_text("{")
    assert "z.ipynb" in corpus(out, docs, *FLAGS, "--update").errors
    assert files_in(out) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "is_new"), [("run.results.complete", False), ("swapping._swap", True)]
)
def test_a_kill_leaves_the_old_or_the_new_state(docs, out, function, is_new):
    corpus(out, docs, *FLAGS)
    old = by_id(out)
    edit(docs)
    prelude = "import os\nfrom isotok.corpus import run, swapping\n"
    prelude += f"real = {function}\n{function} = lambda *given: (real(*given), os._exit(9))"
    assert subprocess.run(command(out, docs, *FLAGS, "--update", prelude=prelude)).returncode == 9
    killed = by_id(out)
    assert manifest_in(out)["totals"]["rows"] == len(killed)
    assert corpus(out, docs, *FLAGS, "--update").status == 0
    assert killed == (by_id(out) if is_new else old) and old != by_id(out)


def test_a_kill_between_two_renames_is_mended_by_the_next_update(docs, out):
    corpus(out, docs, *FLAGS)
    old = by_id(out)
    edit(docs)
    prelude = "import os, pathlib\nfrom isotok.corpus import swapping\n"
    prelude += "swapping._exchanged = lambda *paths: False\n"
    prelude += "pathlib.Path.rename = lambda *paths: (os.rename(*paths), os._exit(9))"
    assert subprocess.run(command(out, docs, *FLAGS, "--update", prelude=prelude)).returncode == 9
    assert not out.exists()
    output = corpus(out, docs, *FLAGS, "--update").output
    new = by_id(out)
    assert f"rows: {len(new.keys() - old)} added, {len(old.keys() - new)} removed" in output
    assert {path.name for path in out.parent.iterdir()} == {"docs", "out"}


def test_an_update_takes_nothing_else_away(docs, out, monkeypatch):
    corpus(out, docs, *FLAGS)
    copy = swapping._copy
    with monkeypatch.context() as patch:
        patch.setattr(swapping, "_copy", lambda *both: (copy(*both), (out / "_notes").touch()))
        assert "_notes was saved during" in corpus(out, docs, *FLAGS, "--update").errors
    assert corpus(out, docs, *FLAGS, "--update").status == 0 and (out / "_notes").exists()
    monkeypatch.chdir(out)
    assert "run it from outside" in corpus(out, docs, *FLAGS, "--update").errors


def test_a_page_is_chunked_in_the_encoding_that_it_states(tmp_path, out):
    pages = {
        '<meta charset="iso-8859-1"><p>“é”': "cp1252",
        '<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS"><p>灯①': "cp932",
        '<?xml version="1.0" encoding="koi8-r"?><p>свет': "koi8-r",
        "<p>灯": "utf-16",
        "<meta charset=latin1><p>ü": "utf-8",
        "<p>ä": "latin1",
    }
    (docs := tmp_path / "docs").mkdir()
    for number, (source, encoding) in enumerate(pages.items()):
        (docs / f"{number}.html").write_text(source, encoding)
    assert "left out 1 file (no UTF-8 text)" in corpus(out, docs, *FLAGS).errors
    assert [row["text"] for row in rows_in(out)] == ["“é”", "灯①", "свет", "灯", "ü"]
    assert "left out 5 files" in corpus(tmp_path / "no chunks", docs).errors


def test_chunks_of_the_last_release_are_refused_until_they_are_updated(out, tmp_path):
    shutil.copytree(FIXTURES / "corpus" / "chunks2", out)
    (tmp_path / "a.md").write_text(page("a"))
    old, flags = rows_in(out), (tmp_path / "a.md", "--chunk", 40)
    assert "cut its chunks otherwise; add --update" in corpus(out, *flags).errors
    assert rows_in(out) == old
    output = corpus(out, *flags, "--update").output
    assert f"rows: {len(by_id(out))} added, {len(old)} removed" in output


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("is_repository", [True, False])
def test_chunking_leaves_out_what_git_ignores(docs, out, is_repository):
    (docs / "_build" / "html").mkdir(parents=True)
    for name in "_build/html/i.md", "_build/html/j.log", "more/k.log":
        (docs / name).write_text(name)
    (docs / ".gitignore").write_text("_build/\n*.log\n[c-g].md\n!d.md\n")
    if is_repository:
        subprocess.run(["git", "init", "--quiet", docs.parent], check=True)
        subprocess.run(["git", "-C", docs, "add", "--force", "e.md"], check=True)

    def read(out, *arguments):
        errors = corpus(out, *arguments).errors
        return {row["file"].rpartition("/")[2] for row in rows_in(out)}, errors

    names, errors = read(out, docs, *FLAGS)
    assert names == {"b.md", "d.md", "h.md", *["e.md"] * is_repository}
    assert f"left out {7 - is_repository} files (ignored by git)" in errors
    assert read(out / "named", docs / "_build" / "html", *FLAGS)[0] == {"i.md", "j.log"}
    assert len(read(out / "no chunks", docs)[0]) == 10
    assert read(out / "glob", docs / "**" / "*.md", *FLAGS)[0] == names
    assert read(docs.parent / ".above", docs.parent / "**" / "*.md", *FLAGS)[0] == names
