import tokenizers

from isotok.spec import Spec
from isotok.spec.models import BPE, Merges, WordLevel
from isotok.spec.processors import SpecialToken, TemplateProcessing, Text
from isotok.spec.read import read_tokenizer
from isotok.spec.write import write_tokenizer


def test_tokens_that_need_care_in_json_or_in_merges():
    left, right = '#version "', "\\\n\0😀"
    vocab = {left: 7, right: 0, left + right: 3}
    spec = Spec(BPE(vocab, Merges([left], [right])))
    written = write_tokenizer(spec)
    assert tokenizers.Tokenizer.from_buffer(written).get_vocab() == vocab
    assert read_tokenizer(written, "t.json").spec == spec


def test_special_tokens_of_one_name_keep_their_own_ids():
    single = (SpecialToken("s", (5,), ("s",)), Text("A"), SpecialToken("s", (6,), ("s",)))
    spec = Spec(WordLevel({"a": 0}, "a"), post_processor=TemplateProcessing(single, single))
    assert tokenizers.Tokenizer.from_buffer(write_tokenizer(spec)).encode("a").ids == [5, 0, 6]
