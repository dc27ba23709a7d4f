"""`patch()`, and the plugins that call it."""

import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint

import pytest
import transformers
from support.data import FIXTURES, ROOT
from support.drop_in import only_isotok, patched

import isotok

FOLDER = FIXTURES / "wordpiece"
LOADERS = {
    "auto": lambda: transformers.AutoTokenizer.from_pretrained(FOLDER),
    "class": lambda: transformers.BertTokenizer.from_pretrained(FOLDER),
    "file": lambda: transformers.TokenizersBackend(tokenizer_file=str(FOLDER / "tokenizer.json")),
}


@pytest.mark.parametrize("way", LOADERS)
def test_it_holds_for_what_is_loaded_until_unpatch(way):
    before = LOADERS[way]()
    with patched():
        isotok.transformers.patch()
        during = LOADERS[way]()
    after = LOADERS[way]()
    assert (before.engine, after.engine, type(during)) == (*["transformers"] * 2, type(before))
    with only_isotok(during):
        assert during.encode("A lamp") == before.encode("A lamp")


@pytest.mark.parametrize("group", ["vllm.general_plugins", "sglang.srt.plugins"])
@pytest.mark.parametrize(("value", "engine"), [("1", "native"), ("0", "transformers")])
def test_the_plugins_patch_when_asked(group, value, engine, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    monkeypatch.setenv("ISOTOK_PATCH", value)
    isotok.AutoTokenizer.from_pretrained(FOLDER)  # from here on, every tokenizer has `engine`
    try:
        EntryPoint("isotok", project["entry-points"][group]["isotok"], group).load()()
        assert LOADERS["auto"]().engine == engine
    finally:
        isotok.transformers.unpatch()


def test_unasked_nothing_is_imported():
    program = (
        "import sys; from isotok import *; import isotok; isotok.transformers.patch_if_asked(); "
        "print(sorted(sys.modules.keys() & {'transformers', 'tokenizers'}))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"[]\n"


def test_without_transformers_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ImportError, match="pip install transformers"):
        isotok.AutoTokenizer.from_pretrained(FOLDER)
