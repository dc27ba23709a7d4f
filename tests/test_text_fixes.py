import pytest
from support.folders import reference, small_tokenizer, write_folder

from isotok.loading.rules import load
from isotok.reference import text_fixes
from isotok.source import Source


@pytest.mark.parametrize("name", ["CLIPTokenizer", "WhisperTokenizer", "GPT2Tokenizer"])
def test_fixes_give_the_text_of_the_real_class(name, tmp_path):
    added = ["<|1.20|>", "<|1|>"]
    config = {"tokenizer_class": name}
    folder = write_folder(tmp_path, small_tokenizer(added=added), tokenizer_config=config)
    expected = reference(folder)
    tokens = ["Ġ", "o</w>", *added, "a", "o</w>"]
    decoded = expected.backend_tokenizer.decoder.decode(tokens)
    fixed = text_fixes.apply(load(Source.pretrained(folder)).settings["text_fixes"], decoded)
    assert fixed == expected.decode(expected.convert_tokens_to_ids(tokens))
    assert (fixed == decoded) == (name == "GPT2Tokenizer")
