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
    tax = "Quarterly tax returns are due in April. " * 25
    loaf = "Knead the dough, let it rise, then bake the loaf. " * 9
    (tmp_path / "home.md").write_text(f"# Home\n\n{tax}\n\n## Loaves\n\n{loaf}")
    (tmp_path / "sea.txt").write_text("Lighthouses guide ships past rocks at night.")
    (tmp_path / "empty.txt").write_text("")
    script = [sys.executable, "-c", WITHOUT_HEAVY_LIBRARIES, ROOT / "examples" / "search.py"]
    run = subprocess.run([*script, tmp_path, "making bread"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    place, headings = run.stdout.splitlines()[:2]
    assert place.endswith(f"{tmp_path / 'home.md'}:5") and headings.endswith("'Home > Loaves'")
    assert "3 embedded, 0 removed" in run.stderr
    (tmp_path / "sea.txt").write_text("Lighthouses guide ships.")
    run = subprocess.run([*script, tmp_path, "beacon"], capture_output=True, text=True)
    assert "3 chunks: 1 embedded, 1 removed" in run.stderr
    assert run.stdout.splitlines()[0].endswith("sea.txt:1")
