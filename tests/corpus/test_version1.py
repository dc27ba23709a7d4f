"""Folders that version 1 wrote open, and are finished by the same command."""

import json
import os
import shutil
from functools import partial

import pytest
from support import corpus as support
from support.corpus import alter, identities, ids_in, ids_of, manifest_in, rows_in, save
from support.data import FIXTURES

SAMPLE = FIXTURES / "corpus"
OPTIONS = "--keep", "id", "--shard-size", 48
TEXTS = [
    "The lamp is lit at dusk.",
    "Ships pass in the night.",
    "Größe",
    "The keeper climbs the stairs,\none by one, to the top.",
    "He trims the wick and winds the clock.",
    "At dawn he puts out the light.",
    "He sleeps.",
    "灯台",
]


def adopt(stored, out, data):
    """As if it had just been written here, from the files in `data`."""
    shutil.copytree(stored, out, copy_function=shutil.copyfile)
    manifest = manifest_in(out)
    for entry in manifest["inputs"]:
        file = data / os.path.basename(entry["path"])
        entry |= {"path": str(file), "modified_ns": file.stat().st_mtime_ns}
    save(out / "_manifest.json", json.dumps(manifest).encode())
    return manifest


@pytest.fixture
def corpus(tmp_path):
    """With the very tokenizer that the samples were made with, as a manifest has its hash."""
    (model := tmp_path / "model").mkdir()
    shutil.copy(support.MODEL / "tokenizer.json", model)
    shutil.copy(SAMPLE / "version1-stopped/tokenizer_config.json", model)
    return partial(support.corpus, model=model)


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(SAMPLE / "version1-stopped/data", tmp_path / "data")


@pytest.fixture
def out(tmp_path, data):
    adopt(SAMPLE / "version1-stopped/out", tmp_path / "out", data)
    return tmp_path / "out"


def expected(texts):
    return [{"input_ids": ids, "id": str(n)} for n, ids in enumerate(ids_of(texts), start=1)]


def test_a_complete_folder(corpus, tmp_path):
    """The sample has no receipts, so its shard is made again, after the manifest is accepted."""
    out, file = tmp_path / "out", SAMPLE / "documents.jsonl"
    stored = adopt(SAMPLE / "version1", out, SAMPLE)
    documents = [json.loads(line)["text"] for line in file.read_bytes().splitlines()]
    assert ids_in(out) == ids_of(documents)
    assert corpus(out, file, "--keep", "id").status == 0
    assert (ids_in(out), manifest_in(out)["totals"]) == (ids_of(documents), stored["totals"])


def test_a_stopped_run_is_finished_and_keeps_the_shards_that_are_right(corpus, data, out):
    before = identities(out)
    for _ in range(2):
        assert corpus(out, data, *OPTIONS).status == 0
        assert rows_in(out) == expected(TEXTS)
    assert all(identities(out)[name] == before[name] for name in sorted(before)[:3])


def test_a_touched_input_is_accepted(corpus, data, out):
    os.utime(data / "a.jsonl", (0, 0))
    assert (corpus(out, data, *OPTIONS).status, rows_in(out)) == (0, expected(TEXTS))


def test_an_input_that_kept_its_size_and_time_leaves_no_stale_shard(corpus, data, out):
    alter(data / "b.jsonl", b"Gr", b"Bl")
    assert corpus(out, data, *OPTIONS).status == 0
    assert rows_in(out) == expected([*TEXTS[:2], "Blöße", *TEXTS[3:]])


def test_an_input_of_another_size_is_refused(corpus, data, out):
    save(data / "b.jsonl", b'{"text": "other"}')
    assert "b.jsonl has changed" in corpus(out, data, *OPTIONS).errors


def test_a_shard_that_no_longer_belongs_is_removed(corpus, data, out):
    shutil.copy(out / "000003-000000.parquet", out / "000003-000009.parquet")
    assert (corpus(out, data, *OPTIONS).status, rows_in(out)) == (0, expected(TEXTS))


def test_it_keeps_to_the_files_and_the_shards_that_it_began_with(corpus, data, out):
    for _ in range(2):
        errors = corpus(out, data, *OPTIONS).errors
        assert f"did not read such files: {data / 'README.md'}" in errors
        assert [len(shard["sources"]) for shard in manifest_in(out)["shards"]] == [1] * 7
        assert (manifest_in(out)["version"], manifest_in(out)["layout"]) == (2, 1)
    assert "was begun without --whole" in corpus(out, data, *OPTIONS, "--whole").errors
