import json
import shutil
import subprocess
from importlib import metadata

import pytest
from support.data import FIXTURES
from support.exports import export
from support.fixtures import theirs
from support.folders import snapshot

from isotok.cli import main

pytest.importorskip("isotok._kernel")


def run(model, out, *flags, target="c"):
    return main(["export", str(model), "--target", target, "--out", str(out), *flags])


def changed(folder, name, file, **fields):
    path = shutil.copytree(FIXTURES / name, folder) / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))
    return folder


def test_only_force_replaces_another_tokenizer(tmp_path, capsys):
    model = export(FIXTURES / "wordpiece", tmp_path, "c") / "model.isotok"
    first = model.read_bytes()
    assert run(FIXTURES / "wordpiece", tmp_path) == 0
    assert run(FIXTURES / "unigram", tmp_path) == 2
    assert "pass --force" in capsys.readouterr().err
    assert model.read_bytes() == first
    assert run(FIXTURES / "unigram", tmp_path, "--force") == 0
    assert model.read_bytes() != first


@pytest.mark.parametrize("name", ["CMakeLists.txt", "port.c", "json.h", "isotok.h"])
@pytest.mark.parametrize("copied", ["model.isotok", "*"])
def test_a_copy_of_an_export_does_not_give_an_apps_file_away(tmp_path, capsys, name, copied):
    (app := tmp_path / "app").mkdir()
    for path in export(FIXTURES / "wordpiece", tmp_path / "tok", "c").glob(copied):
        shutil.copy(path, app)
    (app / name).write_text("the app's own")
    before = snapshot(app)
    assert run(FIXTURES / "unigram", app, "--force") == 2
    assert f"{name} would be replaced" in capsys.readouterr().err
    assert snapshot(app) == before


def test_force_replaces_the_export_of_another_version(tmp_path, monkeypatch):
    from isotok.export import sources

    read = sources.read
    with monkeypatch.context() as older:
        older.setattr(sources, "read", lambda name: read(name) + b"\n")
        export(FIXTURES / "wordpiece", tmp_path / "old", "c")
    for path in (tmp_path / "old").iterdir():  # as Git checks them out on Windows
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert run(FIXTURES / "wordpiece", tmp_path / "old", "--force") == 0
    new = export(FIXTURES / "wordpiece", tmp_path / "new", "c")
    assert snapshot(tmp_path / "old") == snapshot(new)


def test_force_replaces_a_file_of_the_release_without_lists(tmp_path):
    from isotok.export import ownership

    package = {
        "name": "isotok-export",
        "version": "0.1.0",
        "description": "A tokenizer that isotok has exported",
        "type": "module",
        "main": "./index.js",
        "types": "./index.d.ts",
        "sideEffects": False,
        "engines": {"node": ">=20"},
    }
    (tmp_path / "package.json").write_text(json.dumps(package, indent=2) + "\n")
    ownership.refuse_replacing_others(tmp_path, {"package.json": b"new"}, "js")
    (tmp_path / "package.json").write_text(json.dumps(package | {"name": "app"}, indent=2) + "\n")
    with pytest.raises(FileExistsError, match=r"package\.json would be replaced"):
        ownership.refuse_replacing_others(tmp_path, {"package.json": b"new"}, "js")


def test_not_even_force_replaces_the_files_of_an_app(tmp_path, capsys):
    (tmp_path / "CMakeLists.txt").write_text("project(app)")
    assert run(FIXTURES / "wordpiece", tmp_path, "--force") == 2
    assert "CMakeLists.txt would be replaced" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["project(app)"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (
            {"normalizer": {"type": "Replace", "pattern": {"Regex": r"(a)\1"}, "content": ""}},
            "backreference",
        ),
        (
            {"decoder": {"type": "Replace", "pattern": {"Regex": "a+"}, "content": ""}},
            "the decoder",
        ),
        ({"normalizer": {"type": "Prepend", "prepend": ""}}, "everything"),
    ],
)
def test_what_needs_python_is_refused_with_the_reason(tmp_path, capsys, fields, reason):
    model = changed(tmp_path / "model", "wordpiece", "tokenizer.json", **fields)
    assert run(model, tmp_path / "out", "--as-written") == 1
    complaint = capsys.readouterr().err
    assert "needs Python" in complaint
    assert reason in complaint
    assert not (tmp_path / "out").exists()


def test_infilling_is_refused_unless_as_written(tmp_path, capsys):
    fields = {"tokenizer_class": "CodeLlamaTokenizer"}
    model = changed(tmp_path / "model", "byte-fallback", "tokenizer_config.json", **fields)
    assert run(model, tmp_path / "out") == 1
    assert "<FILL_ME>" in capsys.readouterr().err
    assert run(model, tmp_path / "out", "--as-written") == 0


def test_as_written_runs_the_files_own_pipeline(runtime, model_of, tmp_path):
    from tokenizers import Tokenizer
    from transformers import AutoTokenizer

    model = changed(tmp_path / "model", "wordpiece", "tokenizer.json", normalizer=None)
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": True}
    (model / "tokenizer_config.json").write_text(json.dumps(config))
    written = Tokenizer.from_file(str(model / "tokenizer.json")).encode("The Ferry").ids
    assert runtime.open(model_of(model, "--as-written")).encode("The Ferry") == written
    rebuilt = AutoTokenizer.from_pretrained(model).encode("The Ferry")
    assert runtime.open(model_of(model)).encode("The Ferry") == rebuilt != written


@pytest.fixture
def wasm(tmp_path, monkeypatch):
    """As after an install from source, and without a compiler."""
    from isotok.export import wasm

    def version(name, real=metadata.version):
        if name == "ziglang":
            raise metadata.PackageNotFoundError(name)
        return real(name)

    monkeypatch.setattr(metadata, "version", version)
    monkeypatch.setattr(wasm, "SHIPPED", tmp_path / "shipped.wasm")
    return wasm


def test_js_from_a_wheel_needs_no_compiler(wasm, tmp_path):
    wasm.SHIPPED.write_bytes(b"shipped")
    assert run(FIXTURES / "wordpiece", tmp_path / "out", target="js") == 0
    assert (tmp_path / "out" / "isotok.wasm").read_bytes() == b"shipped"


def test_js_without_its_compiler_names_the_extra(wasm, tmp_path, capsys):
    assert run(FIXTURES / "wordpiece", tmp_path / "out", target="js") == 2
    assert "[wasm]" in capsys.readouterr().err


def test_the_module_is_built_once_and_a_damaged_one_again(wasm, tmp_path, monkeypatch):
    builds = []
    monkeypatch.setenv("ISOTOK_CACHE", str(tmp_path))
    monkeypatch.setattr(metadata, "version", lambda name: "1")
    monkeypatch.setattr(wasm.wasm_compiler, "built", lambda _: builds.append(1) or b"module")
    assert (wasm.module(), wasm.module(), len(builds)) == (b"module", b"module", 1)
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert (wasm.module(), len(builds)) == (b"module", 2)


@pytest.mark.slow
def test_the_package_in_node(js_package):
    script = FIXTURES.parent / "tests" / "export" / "package.mjs"
    expected = json.dumps(theirs("wordpiece").encode("The ferry"))
    subprocess.run(["node", script, js_package, expected], check=True)
