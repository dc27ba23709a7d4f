"""`isotok verify` on the ports of all targets, the C example, and the sizes to download."""

import gzip
import json
import os
import subprocess

import pytest
from support.data import FIXTURES, HUB_MODELS, ROOT, ZOO_MODELS, model_folder, sample
from support.exports import verifies
from support.fixtures import NAMES
from support.ports import whole_answer

from isotok import SpecError, Tokenizer
from isotok.cli import main

ONE_OF_EACH_FAMILY = ["smollm2", "llama2", "google-bert/bert-base-multilingual-cased", "albert"]
MODELS = ZOO_MODELS + HUB_MODELS if os.environ.get("ISOTOK_WHOLE_ZOO") else ONE_OF_EACH_FAMILY


@pytest.fixture(params=MODELS)
def real(request):
    """A model's folder, and the flags with which it loads."""
    folder = model_folder(request.param)
    try:
        tok, flags = Tokenizer.from_pretrained(folder), ()
    except SpecError:
        tok, flags = Tokenizer.from_pretrained(folder, as_written=True), ("--as-written",)
    assert tok.engine == "native"
    return folder, flags


def gzipped(file):
    return len(gzip.compress(file.read_bytes(), 6))


@pytest.mark.parametrize("name", NAMES)
def test_the_port_agrees_on_a_fixture(runtime, model_of, name):
    assert verifies([FIXTURES / name], *runtime.port, model_of(FIXTURES / name))


def test_the_port_reads_a_file_that_windows_has_saved(runtime, model_of):
    command = [*runtime.port, model_of(FIXTURES / "wordpiece")]
    answer = subprocess.check_output(command, input='\ufeff{"text": "The ferry"}\r\n'.encode())
    assert json.loads(answer) == whole_answer("wordpiece", "The ferry")


@pytest.mark.slow
def test_the_port_agrees_on_a_real_model(runtime, model_of, real):
    folder, flags = real
    assert verifies([folder, *flags], *runtime.port, model_of(folder, *flags))


def test_the_tables_are_small(model_of, real):
    folder, flags = real
    assert gzipped(model_of(folder, *flags)) <= max(1.5 * gzipped(folder / "tokenizer.json"), 1e6)


@pytest.mark.slow
def test_the_module_is_small(js_package):
    assert gzipped(js_package / "isotok.wasm") <= 200_000


@pytest.fixture
def answer_in_c(c_package, model_of, tmp_path):
    program, build = tmp_path / "requests", c_package / "build"
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{c_package}"]
    linking = [f"-L{build}", "-lisotok", f"-Wl,-rpath,{build}", "-o", program]
    subprocess.run(["cc", *flags, ROOT / "examples" / "requests.c", *linking], check=True)
    return lambda folder, requests: json.loads(
        subprocess.check_output([program, model_of(folder, "--as-written")], input=requests)
    )


def test_the_c_example_gives_the_stored_answers(answer_in_c):
    folder = FIXTURES / "embedding-bpe"
    requests, answers = ((folder / f"{name}.json").read_bytes() for name in ("requests", "answers"))
    assert answer_in_c(folder, requests) == json.loads(answers)
    assert answer_in_c(folder, b"\xef\xbb\xbf" + requests.replace(b"\n", b"\r\n")) == json.loads(
        answers
    )


def test_the_c_example_answers_as_the_command_for_granite(answer_in_c, tmp_path, capsys):
    folder, file = model_folder("granite"), tmp_path / "requests.json"
    texts = ["", ' \0"\\🌊\n', "<|return|>", *sample()]
    requests = [
        {
            "id": f'"{i}"' if i % 2 else i,
            "more": [{"}": 1}],
            "text": text,
            "sequence_length": length,
        }
        for i, text in enumerate(texts)
        for length in (2, 128, 512)
    ]
    file.write_text(json.dumps(requests))
    answers = answer_in_c(folder, file.read_bytes())
    capsys.readouterr()
    main(
        ["requests", *(str(folder / f"tokenizer{end}.json") for end in ("", "_config")), str(file)]
    )
    assert answers == json.loads(capsys.readouterr().out)
