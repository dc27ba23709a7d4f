"""Every model of the zoo and the hub, against `AutoTokenizer`, part by part."""

import pytest
from support.data import HUB_MODELS, ZOO_MODELS, model_folder
from support.folders import assert_loads_as_reference

from isotok import SpecError
from isotok.loading.source import Source

REMOTE_CODE = ["chatglm3", "internlm2"]


@pytest.mark.parametrize("name", [n for n in ZOO_MODELS + HUB_MODELS if n not in REMOTE_CODE])
def test_loads_as_in_transformers(name):
    assert_loads_as_reference(model_folder(name))


@pytest.mark.parametrize("name", REMOTE_CODE)
def test_remote_code_loads_only_as_written(name):
    with pytest.raises(SpecError, match="as_written=True"):
        Source.pretrained(model_folder(name)).load()
    _, settings = Source.pretrained(model_folder(name), as_written=True).load()
    assert settings["special_tokens"]["unk_token"] == "<unk>"
