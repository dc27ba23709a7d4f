"""Random changes and calls, made on both tokenizers. Nothing that can be seen of them differs."""

import copy
import os
import pickle
import re
import warnings

from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support.drop_in import both, exactly, only_isotok, outcome, whole
from support.fixtures import NAMES
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers, processors

WORDS = [
    "The",
    "lamp",
    "LAMP",
    "ferry",
    "<new>",
    "Größe",
    "灯台",
    "🦭",
    "n't",
    ".",
    "[SEP]",
    "</s>",
]
texts = st.lists(st.sampled_from([*WORDS, " ", " ", " ", "\n"]), max_size=12).map("".join)
word_lists = st.lists(st.sampled_from(WORDS), max_size=4)
flags = st.booleans()
sides = st.sampled_from(["left", "right"])
tokens = st.sampled_from(WORDS) | st.builds(
    lambda content, **fields: lambda: AddedToken(content, **fields),
    st.sampled_from(WORDS),
    **dict.fromkeys(["special", "normalized", "lstrip", "single_word"], flags),
)

lengths = {
    "add_special_tokens": flags,
    "padding": st.sampled_from([False, True, "max_length"]),
    "truncation": st.sampled_from([None, False, True, "only_first", "only_second"]),
    "max_length": st.integers(10, 16),
    "stride": st.integers(0, 2),
    "padding_side": sides,
    "split_special_tokens": flags,
    "return_tensors": st.sampled_from([None, "np"]),
}
returned = ["token_type_ids", "attention_mask", "overflowing_tokens", "special_tokens_mask"]
options = st.fixed_dictionaries(
    {},
    optional=lengths
    | {f"return_{name}": flags for name in [*returned, "offsets_mapping", "length"]}
    | {"pad_to_multiple_of": st.sampled_from([2, 4]), "unknown_argument": flags},
)


def inputs_of(text, **more):
    batches = st.integers(1, 3).flatmap(
        lambda size: st.tuples(*[st.lists(text, min_size=size, max_size=size)] * 2)
    )
    shapes = st.one_of(
        st.tuples(text),
        st.tuples(text, text),
        batches,
        batches.map(lambda pair: pair[:1]),
        batches.map(lambda pair: (list(zip(*pair, strict=True)),)),
    )
    return st.tuples(shapes, options.map(lambda chosen: chosen | more))


ATTRIBUTES = {
    "padding_side": sides,
    "truncation_side": sides,
    "model_max_length": st.sampled_from([12, 16, 10**30]),
    "model_input_names": st.sampled_from([["input_ids"], ["input_ids", "token_type_ids"]]),
    **dict.fromkeys(["pad_token", "eos_token", "bos_token"], st.sampled_from(WORDS)),
    "pad_token_id": st.integers(0, 9),
    **dict.fromkeys(["add_bos_token", "add_eos_token", "split_special_tokens"], flags),
    "clean_up_tokenization_spaces": flags,
}
PARTS = {
    "normalizer": [
        lambda: None,
        normalizers.BertNormalizer,
        lambda: normalizers.Sequence([normalizers.NFKD(), normalizers.BertNormalizer()]),
    ],
    "pre_tokenizer": [
        pre_tokenizers.ByteLevel,
        lambda: pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), pre_tokenizers.Metaspace()]),
    ],
    "decoder": [lambda: None, decoders.WordPiece, decoders.Metaspace],
    "post_processor": [
        lambda: None,
        lambda: processors.RobertaProcessing(("</s>", 2), ("<s>", 0)),
        lambda: processors.Sequence(
            [processors.ByteLevel(), processors.BertProcessing(("e", 3), ("b", 4))]
        ),
        lambda: processors.TemplateProcessing("x $A", "$B:2 x $A:1", [("x", 5)]),
    ],
    "model": [lambda: models.WordLevel({"?": 0, "lamp": 1, "The": 2}, "?")],
}
IN_PLACE = [
    lambda backend: setattr(backend.normalizer, "lowercase", False),
    lambda backend: setattr(backend.normalizer[1], "strip_accents", False),
    lambda backend: backend.normalizer.__setitem__(0, normalizers.NFC()),
    lambda backend: setattr(backend.pre_tokenizer, "add_prefix_space", False),
    lambda backend: setattr(backend.pre_tokenizer, "prepend_scheme", "never"),
    lambda backend: backend.pre_tokenizer.__setitem__(0, pre_tokenizers.Punctuation()),
    lambda backend: setattr(backend.post_processor, "trim_offsets", False),
    lambda backend: setattr(backend.post_processor[1], "sep", ("f", 7)),
    lambda backend: setattr(backend.decoder, "cleanup", False),
    lambda backend: setattr(backend.model, "max_input_chars_per_word", 4),
    lambda backend: backend.enable_truncation(11),
    lambda backend: backend.enable_padding(length=3),
    lambda backend: backend.no_truncation(),
    lambda backend: setattr(backend, "encode_special_tokens", True),
    lambda backend: backend.__setstate__(backend.__getstate__()),
]
COPIES = [copy.copy, copy.deepcopy, lambda tok: pickle.loads(pickle.dumps(tok))]
# The only reasons for which these changes may leave the work to `transformers`.
AMBIGUOUS = "spells two added tokens alike"
OUT_OF_STEP = "by earlier rules|another id for the added token"


class Use(RuleBasedStateMachine):
    @initialize(name=st.sampled_from(NAMES))
    def load(self, name):
        self.toks, self.reasons = both(name), ""

    def change(self, action):
        first, second = (outcome(action, tok) for tok in self.toks)
        assert first == second
        with warnings.catch_warnings(record=True, action="always") as caught:
            engine = self.toks[0].engine
        self.reasons += "".join(str(warning.message) for warning in caught)
        assume(AMBIGUOUS not in self.reasons)  # the reference then differs from itself
        assert engine == "native" or re.search(OUT_OF_STEP, self.reasons)
        self.the_backends_are_alike()
        self.use_every_word()

    def call(self, action):
        ours, theirs = self.toks
        expected = outcome(action, theirs)
        if expected[0] == "raised" or ours.engine != "native":
            assert outcome(action, ours) == expected
            return
        with only_isotok(ours):
            assert outcome(action, ours) == expected

    @rule(pair=st.one_of(*(st.tuples(st.just(key), values) for key, values in ATTRIBUTES.items())))
    def assign(self, pair):
        self.change(lambda tok: setattr(tok, *copy.deepcopy(pair)))

    @rule()
    def change_the_input_names_in_place(self):
        self.change(lambda tok: tok.model_input_names.append("attention_mask"))

    @rule(new=st.lists(tokens, max_size=3), special=flags)
    def add_tokens(self, new, special):
        made = lambda: [token() if callable(token) else token for token in new]  # noqa: E731
        self.change(lambda tok: tok.add_tokens(made(), special_tokens=special))

    @rule(role=st.sampled_from(["pad_token", "eos_token"]), token=st.sampled_from(WORDS))
    def add_special_token(self, role, token):
        self.change(lambda tok: tok.add_special_tokens({role: token}))

    @rule(choice=st.sampled_from([(name, make) for name in PARTS for make in PARTS[name]]))
    def replace_a_part(self, choice):
        self.change(lambda tok: setattr(tok.backend_tokenizer, choice[0], choice[1]()))

    @rule(edit=st.sampled_from(IN_PLACE))
    def change_a_part(self, edit):
        self.change(lambda tok: edit(tok.backend_tokenizer))

    @rule(copy_of=st.sampled_from(COPIES))
    def go_on_with_copies(self, copy_of):
        self.toks = [copy_of(tok) for tok in self.toks]
        self.change(len)

    @rule(given=inputs_of(texts) | inputs_of(word_lists, is_split_into_words=True))
    def encode_in_full(self, given):
        def seen(tok):
            result = tok(*given[0], **given[1])
            return exactly(result), [whole(row) for row in result.encodings]

        self.call(seen)

    @rule(text=texts, pair=st.none() | texts, chosen=st.fixed_dictionaries({}, optional=lengths))
    def encode(self, text, pair, chosen):
        self.call(lambda tok: exactly(tok.encode(text, pair, **chosen)))

    @rule(ids=st.lists(st.integers(0, 12) | st.integers(0, 600), max_size=8), skip=flags)
    def decode(self, ids, skip):
        ids = [*ids, len(self.toks[1]) - 1]
        self.call(lambda tok: (tok.decode(ids, skip), tok.batch_decode([ids, ids[:2], []], skip)))

    @invariant()
    def the_backends_are_alike(self):
        ours, theirs = (tok.backend_tokenizer for tok in self.toks)
        for name in ("truncation", "padding", "encode_special_tokens"):
            assert getattr(ours, name) == getattr(theirs, name)

    def use_every_word(self):
        text = " ".join(WORDS)
        self.call(lambda tok: exactly(tok(text, "a lamp", return_offsets_mapping=True)))
        self.call(lambda tok: tok.convert_tokens_to_string(tok.tokenize(text)))
        self.call(lambda tok: tok.decode(tok.encode(text), skip_special_tokens=True))


TestUse = Use.TestCase
TestUse.settings = settings(
    max_examples=int(os.environ.get("ISOTOK_PIPELINES", 100)), stateful_step_count=30
)
