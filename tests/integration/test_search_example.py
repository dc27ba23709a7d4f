"""examples/search.py, where transformers, tokenizers and PyTorch cannot be imported."""

import subprocess
import sys

import pytest
from support.data import ROOT, model_folder

WITHOUT_HEAVY_LIBRARIES = """
import runpy, sys
sys.modules.update(dict.fromkeys(["transformers", "tokenizers", "torch", "sentence_transformers"]))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def test_it_finds_a_passage_that_shares_no_word_with_the_query(tmp_path):
    pytest.importorskip("onnxruntime")
    model_folder("Xenova/all-MiniLM-L6-v2")
    (tmp_path / "baking.md").write_text("\n\nKnead the dough, let it rise, then bake the loaf.")
    (tmp_path / "tax.md").write_text("Quarterly tax returns are due in April. " * 80)
    (tmp_path / "sea.txt").write_text("Lighthouses guide ships past rocks at night.")
    (tmp_path / "empty.txt").write_text("")
    script = [sys.executable, "-c", WITHOUT_HEAVY_LIBRARIES, ROOT / "examples" / "search.py"]
    run = subprocess.run([*script, tmp_path, "making bread"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.splitlines()[0].endswith(f"{tmp_path / 'baking.md'}:3")
