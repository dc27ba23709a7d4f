"""What is particular to Swift. The other files hold its calls to Python, through `runtime`."""

import json
import shutil
import subprocess

import pytest
from support import swift
from support.data import FIXTURES, ROOT, model_folder, sample
from support.exports import export
from support.fixtures import theirs
from support.folders import snapshot
from tokenizers import Tokenizer, processors

from isotok.cli import main

pytest.importorskip("isotok._kernel")


def test_the_package_has_the_model_once_and_no_unsafe_flags(tmp_path):
    export(FIXTURES / "wordpiece", tmp_path, "swift")
    assert list(tmp_path.rglob("*.isotok")) == [tmp_path / "model.isotok"]
    assert "unsafeFlags" not in (tmp_path / "Package.swift").read_text()
    assert (tmp_path / "Sources" / "Isotok" / "Tokenizer.swift").is_file()


def test_force_replaces_files_in_subfolders_unless_they_are_edited(tmp_path, monkeypatch, capsys):
    from isotok.export import sources

    read, new = sources.read, export(FIXTURES / "wordpiece", tmp_path / "new", "swift")
    with monkeypatch.context() as older:
        older.setattr(sources, "read", lambda name: read(name) + b"\n")
        old = export(FIXTURES / "wordpiece", tmp_path / "old", "swift")
    edited = shutil.copytree(old, tmp_path / "edited")
    assert snapshot(export(FIXTURES / "wordpiece", old, "swift", "--force")) == snapshot(new)

    (edited / "Sources" / "Isotok" / "Options.swift").write_text("the app's own")
    before = snapshot(edited)
    command = ["export", str(FIXTURES / "wordpiece"), "--target", "swift", "--out", str(edited)]
    assert main([*command, "--force"]) == 2
    assert "Options.swift would be replaced" in capsys.readouterr().err
    assert snapshot(edited) == before


def check(package, name, model, *lines):
    command = [swift.program(package, "Checks"), name, model]
    done = subprocess.run(command, input="\n".join(lines).encode(), stdout=subprocess.PIPE)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.swift
@pytest.mark.parametrize("name", ["bad arguments", "lifetimes", "tasks"])
def test_checks_in_swift(swift_package, name):
    check(swift_package, name, swift_package / "model.isotok")


def slices(text, offsets):
    return [list(map(ord, text[start:end])) for start, end in offsets[1:]]


@pytest.mark.swift
def test_a_range_can_hold_part_of_a_character(swift_package, model_of):
    text = "a 👩‍🔬 🇯🇵 q\u0323\u0307 각"
    expected = slices(text, theirs("chat-bpe")(text, return_offsets_mapping=True).offset_mapping)
    assert [ord("👩")] in expected
    found = check(swift_package, "slices", model_of(FIXTURES / "chat-bpe"), text)
    assert json.loads(found) == expected


@pytest.mark.swift
@pytest.mark.parametrize("texts", [["the café 🌊 ferry"], ["a", "the café 🌊 ferry"]])
def test_ranges_where_a_sequence_id_does_not_name_the_text(
    swift_package, model_of, tmp_path, texts
):
    reference = Tokenizer.from_file(str(FIXTURES / "wordpiece" / "tokenizer.json"))
    late = processors.ByteLevel(trim_offsets=False)
    reference.post_processor = processors.Sequence([reference.post_processor, late])
    reference.save(str(file := tmp_path / "tokenizer.json"))
    alone = reference.encode(texts[-1])
    assert reference.encode(*texts).sequence_ids[-2] != len(texts) - 1
    found = check(swift_package, "slices", model_of(file), *texts)
    assert json.loads(found) == slices(texts[-1], alone.offsets)


@pytest.fixture
def answer_in_swift(swift_package, model_of, tmp_path):
    """The example as it is shipped: with the package's resources beside it."""

    def answer(folder, requests):
        built = swift.program(swift_package, "Requests")
        (resources,) = built.parent.glob("Isotok_Isotok.*")
        copy = shutil.copytree(resources, tmp_path / resources.name, dirs_exist_ok=True)
        (model,) = copy.rglob("model.isotok")
        model.unlink()
        shutil.copy(model_of(folder, "--as-written"), model)
        return json.loads(subprocess.check_output(shutil.copy(built, tmp_path), input=requests))

    return answer


def test_the_example_is_short():
    assert len((ROOT / "examples" / "requests.swift").read_text().splitlines()) < 30


@pytest.mark.swift
def test_the_example_gives_the_stored_answers(answer_in_swift):
    folder = FIXTURES / "embedding-bpe"
    requests, answers = ((folder / f"{name}.json").read_bytes() for name in ("requests", "answers"))
    for saved in (requests, b"\xef\xbb\xbf" + requests.replace(b"\n", b"\r\n")):
        assert answer_in_swift(folder, saved) == json.loads(answers)


@pytest.mark.swift
@pytest.mark.parametrize("escaped", [True, False])
def test_the_example_answers_as_the_command_for_granite(answer_in_swift, tmp_path, capsys, escaped):
    folder, file = model_folder("granite"), tmp_path / "requests.json"
    texts = ["", ' \0"\\🌊\n', "\ufeffa", "e\u0301", "<|return|>", *sample()]
    requests = [
        {"id": f'"{i}"' if i % 2 else i, "more": [{}], "text": text, "sequence_length": length}
        for i, text in enumerate(texts)
        for length in (2, 128, 512)
    ]
    file.write_bytes(json.dumps(requests, ensure_ascii=escaped).encode())
    answers = answer_in_swift(folder, file.read_bytes())
    capsys.readouterr()
    files = (str(folder / f"tokenizer{end}.json") for end in ("", "_config"))
    assert main(["requests", *files, str(file)]) == 0
    assert json.dumps(answers, sort_keys=True) == json.dumps(
        json.loads(capsys.readouterr().out), sort_keys=True
    )
