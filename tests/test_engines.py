import json
import subprocess
import sys

import pytest
from support.data import FIXTURES
from support.fixtures import theirs

from isotok import SpecError, Tokenizer

WITHOUT_KERNEL = f"""
import sys
sys.modules["isotok._kernel"] = None
from isotok import Tokenizer
for _ in range(2):
    tok = Tokenizer.from_pretrained({str(FIXTURES / "wordpiece")!r}, engine=sys.argv[1])
print(tok.engine, tok.encode("a lamp"))
"""


def run_without_kernel(choice):
    command = [sys.executable, "-c", WITHOUT_KERNEL, choice]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_without_the_kernel_python_runs_with_one_warning():
    done = run_without_kernel("auto")
    assert done.stdout == f"python {theirs('wordpiece').encode('a lamp')}\n"
    assert done.stderr.count("installed without its C++ kernel") == 1


def test_without_the_kernel_asking_for_it_is_an_error():
    assert "ImportError: isotok was installed without" in run_without_kernel("native").stderr


@pytest.mark.parametrize(
    ("part", "change", "expected"),
    [
        ("model", {}, "native"),
        ("model", {"dropout": 0.1}, "python"),
        (
            "decoder",
            {"type": "Sequence", "decoders": [{"type": "Fuse"}, {"type": "ByteFallback"}]},
            "mixed",
        ),
    ],
)
def test_the_engine_says_what_runs(tmp_path, part, change, expected):
    pytest.importorskip("isotok._kernel")
    document = json.loads((FIXTURES / "byte-fallback" / "tokenizer.json").read_bytes())
    document[part] |= change
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    for _ in ("compiled", "from the cache"):
        assert Tokenizer.from_file(tmp_path / "tokenizer.json").engine == expected


def test_asking_for_the_kernel_never_gives_python(tmp_path):
    pytest.importorskip("isotok._kernel")
    document = json.loads((FIXTURES / "byte-fallback" / "tokenizer.json").read_bytes())
    document["model"]["dropout"] = 0.1
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    with pytest.raises(SpecError, match="the kernel cannot run it, as BPE dropout"):
        Tokenizer.from_file(tmp_path / "tokenizer.json", engine="native")
