"""A save changes all of a folder's files or none, and leaves their modes alone."""

import errno
import os
import stat
from itertools import count
from pathlib import Path

import pytest
from support.data import FIXTURES
from support.folders import snapshot
from support.systems import needs_posix

from isotok import Tokenizer

OLD = Tokenizer.from_pretrained(FIXTURES / "wordpiece", engine="python")
NEW = Tokenizer.from_pretrained(
    FIXTURES / "chat-bpe", engine="python", chat_template={"default": "a", "rag": "b"}
)


@pytest.mark.parametrize("out", ["old", "new/inner"])
def test_a_file_too_large_leaves_all_as_it_was(tmp_path, out):
    resource = pytest.importorskip("resource")

    OLD.save_pretrained(tmp_path / "old")
    NEW.save_pretrained(tmp_path / "whole")
    before = snapshot(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["whole/tokenizer.json"]) - 1, limits[1]))
    try:
        with pytest.raises(OSError, match=f"too large: .*{out}/tokenizer.json"):
            NEW.save_pretrained(tmp_path / out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.EIO, "broken")], ids=repr)
def test_a_fault_after_any_rename_is_undone_and_no_mixture_shows(tmp_path, monkeypatch, fault):
    OLD.save_pretrained(tmp_path / "out")
    NEW.save_pretrained(tmp_path / "new")
    old, new, replace = snapshot(tmp_path / "out"), snapshot(tmp_path / "new"), Path.replace

    def failing(path, target):
        replace(path, target)
        seen = {name: data for name, data in snapshot(tmp_path / "out").items() if name in new}
        if "tokenizer.json" in seen:
            assert seen in (old | {"additional_chat_templates": None}, new)
        if next(renames) == step:
            raise fault

    monkeypatch.setattr(Path, "replace", failing)
    for step in range(6):  # two files leave, and four come
        renames = count()
        with pytest.raises(type(fault)):
            NEW.save_pretrained(tmp_path / "out")
        assert snapshot(tmp_path / "out") == old, step
    NEW.save_pretrained(tmp_path / "out")
    assert snapshot(tmp_path / "out") == new


def test_a_folder_in_a_files_place_is_kept(tmp_path):
    OLD.save_pretrained(tmp_path)
    (tmp_path / "chat_template.jinja" / "notes").mkdir(parents=True)
    before = snapshot(tmp_path)
    with pytest.raises(IsADirectoryError, match=r"chat_template\.jinja"):
        NEW.save_pretrained(tmp_path)
    assert snapshot(tmp_path) == before


@needs_posix
@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask(tmp_path, umask):
    OLD.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").chmod(0o600)
    (tmp_path / "tokenizer_config.json").chmod(0o664)
    usual = os.umask(umask)
    try:
        NEW.save_pretrained(tmp_path)
    finally:
        os.umask(usual)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {
        "tokenizer.json": 0o600,
        "tokenizer_config.json": 0o664,
        "chat_template.jinja": 0o666 & ~umask,
        "additional_chat_templates": 0o777 & ~umask,
        "rag.jinja": 0o666 & ~umask,
    }
