"""The Machine in a program that is not linked with Python."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.data import FIXTURES, ROOT
from support.fixtures import theirs

from isotok.loading.rules import load
from isotok.source import Source

pytest.importorskip("isotok._kernel")
from isotok._kernel import pack
from isotok.compile import compile_base, compile_layer

KERNEL = ROOT / "src" / "kernel"


@pytest.mark.slow
def test_it_opens_a_table_file_and_does_every_job(tmp_path):
    if not shutil.which("c++"):
        pytest.skip("needs c++")
    program, file = tmp_path / "machine", tmp_path / "tables"
    sources = [Path(__file__).with_name("machine.cpp"), *(KERNEL / "vector").glob("*.cpp")]
    subprocess.run(["c++", "-std=c++20", f"-I{KERNEL}", *sources, "-o", program], check=True)

    def run(text):
        return subprocess.run([program, file], input=text, capture_output=True, encoding="utf-8")

    for name in ("chat-bpe", "byte-fallback", "wordpiece"):
        spec, reference = load(Source.pretrained(FIXTURES / name)).spec, theirs(name)
        tree = {"base": compile_base(spec)[0], "layer": compile_layer(spec)}
        file.write_bytes(pack(tree, "a test"))
        text = f"The ferry {reference.all_special_tokens[1]} leaves 灯台! Now"
        ids = reference.encode(text, add_special_tokens=False)
        cut = reference(text, max_length=6, truncation=True, return_offsets_mapping=True)
        assert run(text).stdout.splitlines() == [
            "".join(f"{id} " for id in reference.encode(text, split_special_tokens=True)),
            "".join(f"{id} " for id in reference.encode(text)),
            "".join(f"{end} " for _, end in cut.offset_mapping),
            reference.decode(ids).partition("!")[0],
            reference.decode(ids, skip_special_tokens=True),
            str(min(len(reference.encode(text)), 9)),
            "20",
        ]
    file.write_bytes(pack(tree, "another build"))
    assert "from another version of isotok" in run("a").stderr
