"""Libraries that call tiktoken give the same results under the patch, and isotok does the work."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import tiktoken
from support.data import ROOT, sample
from support.encodings import only_isotok, patched, real

from isotok.tiktoken import engine_of

COUNT_WITH_LITELLM = """
import json, sys
import isotok.tiktoken

if sys.argv[1] == "patch":
    isotok.tiktoken.patch()
import litellm, tiktoken
from litellm.litellm_core_utils import default_encoding  # it points tiktoken to its own files
from support.encodings import texts_left_to_tiktoken

encodings = [default_encoding.encoding, tiktoken.get_encoding("o200k_base")]
engines = [isotok.tiktoken.engine_of(encoding) for encoding in encodings]
texts, counts = json.load(sys.stdin), []
with texts_left_to_tiktoken() as left:
    for model in "gpt-4", "gpt-4o":
        counts += [litellm.token_counter(model, text=text) for text in texts]
        messages = [{"role": "user", "content": text} for text in texts]
        counts.append(litellm.token_counter(model, messages=messages))
print(json.dumps([engines, bool(left), counts]))
"""


@pytest.mark.skipif(not find_spec("litellm"), reason="it is in the integration extra")
def test_litellms_token_counter():
    def run(mode):
        """In a process of its own, since litellm takes its encoding when it is imported."""
        done = subprocess.run(
            [sys.executable, "-c", COUNT_WITH_LITELLM, mode],
            input=json.dumps([*sample(3), "Stop at <|endoftext|>."]).encode(),
            stdout=subprocess.PIPE,
            cwd=ROOT / "tests",
            env=os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            check=True,
        )
        return json.loads(done.stdout)

    engines, tiktoken_worked, counts = run("plain")
    assert (engines, tiktoken_worked) == (["tiktoken"] * 2, True)
    assert run("patch") == [["native"] * 2, False, counts]


def test_langchains_splitters(monkeypatch):
    library = pytest.importorskip(
        "langchain_text_splitters", reason="it is in the integration extra"
    )
    constructors = {"cl100k_base": lambda: {"name": "cl100k_base", **real("cl100k")}}
    monkeypatch.setattr(tiktoken.registry, "ENCODING_CONSTRUCTORS", constructors)
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    text = "\n\n".join(sample(3))

    def split():
        sizes = {"model_name": "gpt-4", "chunk_size": 60, "chunk_overlap": 9}
        by_tokens = library.TokenTextSplitter(**sizes, allowed_special="all")
        by_parts = library.RecursiveCharacterTextSplitter.from_tiktoken_encoder(**sizes)
        return by_tokens.split_text(text + "<|endoftext|>"), by_parts.split_text(text)

    expected = split()
    with patched():
        assert engine_of(tiktoken.get_encoding("cl100k_base")) == "native"
        with only_isotok():
            assert split() == expected
    assert min(map(len, expected)) > 20
