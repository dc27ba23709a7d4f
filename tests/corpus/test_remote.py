"""Inputs in a store. A local folder stands in for it, behind Arrow's interface."""

import io
from types import SimpleNamespace

import pytest
from pyarrow import fs
from support.corpus import alter, corpus, ids_in, ids_of, manifest_in, save

from isotok.reading import paths
from isotok.reading.stores import Remote


@pytest.fixture
def tags(tmp_path, monkeypatch):
    """What the store says of every file."""
    tags, local = {}, fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())

    class Object(io.FileIO):
        def metadata(self):
            return tags

    store = SimpleNamespace(
        get_file_info=local.get_file_info, open_input_file=lambda path: Object(tmp_path / path)
    )
    monkeypatch.setattr(paths, "store_of", lambda uri: (Remote("mock://", store), uri[7:]))
    for name in "a0.txt", "deep/er/b.txt", "deep/.c.txt":
        save(tmp_path / "bucket" / name, name.encode())
    (tmp_path / "bucket/empty").mkdir()
    return tags


@pytest.mark.parametrize("uri", ["mock://bucket", "mock://bucket/*", "mock://bucket/**/*.txt"])
def test_folders_and_globs(tmp_path, tags, uri):
    assert corpus(tmp_path / "out", uri).status == 0
    assert ids_in(tmp_path / "out") == ids_of(["a0.txt", "deep/er/b.txt"])
    assert manifest_in(tmp_path / "out")["inputs"][1]["path"] == "mock://bucket/deep/er/b.txt"


def test_the_tag_of_the_store_decides(tmp_path, tags):
    tags |= {"ETag": b'"1"', "Last-Modified": b"Monday"}
    assert corpus(tmp_path / "out", "mock://bucket").status == 0
    tags["Last-Modified"] = b"Tuesday"
    assert corpus(tmp_path / "out", "mock://bucket").status == 0
    tags["ETag"] = b'"2"'
    assert "mock://bucket/a0.txt has changed" in corpus(tmp_path / "out", "mock://bucket").errors


def test_without_one_the_content_does(tmp_path, tags):
    assert corpus(tmp_path / "out", "mock://bucket").status == 0
    alter(tmp_path / "bucket/a0.txt")
    assert "mock://bucket/a0.txt has changed" in corpus(tmp_path / "out", "mock://bucket").errors
