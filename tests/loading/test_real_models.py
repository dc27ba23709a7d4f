"""Models of the zoo and the hub, against `AutoTokenizer`. ISOTOK_WHOLE_ZOO=1 runs them all."""

import os

import pytest
from support.data import HUB_MODELS, ZOO_MODELS, model_folder, sample
from support.folders import assert_loads_as_reference, reference
from tokenizers import Tokenizer

from isotok import SpecError
from isotok.loading.rules import load
from isotok.loading.save import save
from isotok.source import Source
from isotok.spec.write import write_tokenizer

REMOTE_CODE = ["chatglm3", "internlm2"]
ALL = [name for name in ZOO_MODELS + HUB_MODELS if name not in REMOTE_CODE]
SOME = ["llama2", "openai/whisper-tiny", "google-t5/t5-small"]
MODELS = ALL if os.environ.get("ISOTOK_WHOLE_ZOO") else SOME


def results(backend):
    backend.no_truncation()
    backend.no_padding()
    texts = [*sample(2), " a</s>b  [MASK] <mask> ", "------- annnnn", "x  1 <new>"]
    encodings = backend.encode_batch([*texts, (texts[0], texts[-1])])
    decoded = backend.decode_batch([each.ids for each in encodings])
    return decoded, [(each.ids, each.type_ids, each.offsets) for each in encodings]


def results_of(source):
    return results(Tokenizer.from_buffer(write_tokenizer(load(source).spec)))


@pytest.mark.parametrize("name", MODELS)
def test_loads_as_in_transformers(name):
    expected = assert_loads_as_reference(model_folder(name)).backend_tokenizer
    assert results_of(Source.pretrained(model_folder(name))) == results(expected)


@pytest.mark.parametrize("as_written", [False, True])
@pytest.mark.parametrize("name", ["google-t5/t5-small"])
def test_a_changed_copy_is_saved(name, as_written, tmp_path):
    source = Source.pretrained(model_folder(name), as_written=as_written)
    source = source.with_tokens(["<new>"], special=False).replace({"pad_token": "<padding>"})
    save(source, tmp_path)
    assert results(reference(tmp_path).backend_tokenizer) == results_of(source)


@pytest.mark.parametrize("name", REMOTE_CODE)
def test_remote_code_loads_only_as_written(name):
    with pytest.raises(SpecError, match="as_written=True"):
        load(Source.pretrained(model_folder(name)))
    settings = load(Source.pretrained(model_folder(name), as_written=True)).settings
    assert settings["special_tokens"]["unk_token"] == "<unk>"
