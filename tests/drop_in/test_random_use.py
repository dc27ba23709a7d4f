"""Random changes and calls, made on both tokenizers. Nothing that can be seen of them differs."""

import copy
import os
import pickle
import re
import warnings

from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support.data import FIXTURES
from support.drop_in import (
    BACKEND_RELEASE,
    CUTS_EARLY,
    RELEASE,
    adopted,
    backend_of,
    both,
    exactly,
    library_calls,
    outcome,
    patched,
    whole,
)
from support.fixtures import NAMES
from tokenizers import (
    AddedToken,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

import isotok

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
    "stride": st.integers(0, 0 if CUTS_EARLY else 2),
    "padding_side": sides,
    "split_special_tokens": flags,
    "return_tensors": st.sampled_from([None, "np"]),
}
returned = ["token_type_ids", "attention_mask", "special_tokens_mask"]
returned += [] if CUTS_EARLY else ["overflowing_tokens"]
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
    shapes = st.tuples(text) | st.tuples(text, text) | batches | batches.map(lambda pair: pair[:1])
    if RELEASE >= (5,) or text is texts:
        shapes |= batches.map(lambda pair: (list(zip(*pair, strict=True)),))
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
# The only reasons for which these changes may leave the work to the library.
AMBIGUOUS = "spells two added tokens alike"
OUT_OF_STEP = "by earlier rules|another id for the added token|it seeks|it still seeks"
ids_lists = st.lists(st.integers(0, 12) | st.integers(0, 600), max_size=8)


def made(new):
    return [token() if callable(token) else token for token in new]


class Use(RuleBasedStateMachine):
    """What can be done to a backend, whether or not a tokenizer of `transformers` holds it."""

    reasons = ""

    def backends(self):
        return [backend_of(tok) for tok in self.toks]

    def change(self, action):
        first, second = (outcome(action, tok) for tok in self.toks)
        assert first == second
        with warnings.catch_warnings(record=True, action="always") as caught:
            engine = isotok.engine_of(self.toks[0])
        self.reasons += "".join(str(warning.message) for warning in caught)
        assume(AMBIGUOUS not in self.reasons)  # the reference then differs from itself
        assert engine == "native" or re.search(OUT_OF_STEP, self.reasons)
        self.the_backends_are_alike()
        self.use_every_word()

    def call(self, action):
        ours, theirs = self.toks
        expected = outcome(action, theirs)
        with library_calls(ours) as calls:
            assert outcome(action, ours) == expected
        if expected[0] == "gave" and isotok.engine_of(ours) == "native":
            assert [call for call in calls if not self.is_left_to_the_library(call[0])] == []

    def is_left_to_the_library(self, method):
        backend = self.backends()[1]
        if "decode" in method:
            added = [token.content for token in backend.get_added_tokens_decoder().values()]
            normalizer = backend.normalizer
            respells = normalizer and list(map(normalizer.normalize_str, added)) != added
            return BACKEND_RELEASE < (0, 23) and respells
        if method == "encode_batch_fast" and backend.post_processor is None:
            return True
        return CUTS_EARLY and backend.truncation

    @rule(choice=st.sampled_from([(name, make) for name in PARTS for make in PARTS[name]]))
    def replace_a_part(self, choice):
        self.change(lambda tok: setattr(backend_of(tok), choice[0], choice[1]()))

    @rule(edit=st.sampled_from(IN_PLACE))
    def change_a_part(self, edit):
        self.change(lambda tok: edit(backend_of(tok)))

    @invariant()
    def the_backends_are_alike(self):
        ours, theirs = self.backends()
        for name in ("truncation", "padding", "encode_special_tokens"):
            assert getattr(ours, name) == getattr(theirs, name)


class BareUse(Use):
    @initialize(name=st.sampled_from(NAMES))
    def load(self, name):
        self.toks = adopted(lambda: Tokenizer.from_file(str(FIXTURES / name / "tokenizer.json")))
        self.change(lambda tok: None)

    @rule(new=st.lists(tokens, max_size=3), method=st.sampled_from(["tokens", "special_tokens"]))
    def add_tokens(self, new, method):
        self.change(lambda tok: getattr(tok, f"add_{method}")(made(new)))

    @rule(
        length=st.integers(10, 16),
        chosen=st.fixed_dictionaries(
            {
                "stride": st.integers(0, 0 if CUTS_EARLY else 2),
                "strategy": st.sampled_from(["longest_first", "only_first", "only_second"]),
                "direction": sides,
            }
        ),
    )
    def truncate(self, length, chosen):
        self.change(lambda tok: tok.enable_truncation(length, **chosen))

    @rule(
        chosen=st.fixed_dictionaries(
            {},
            optional={"direction": sides, "pad_token": st.sampled_from(WORDS)}
            | dict.fromkeys(["pad_id", "pad_type_id", "pad_to_multiple_of"], st.integers(0, 4))
            | {"length": st.integers(0, 20)},
        )
    )
    def pad(self, chosen):
        self.change(lambda tok: tok.enable_padding(**chosen))

    @rule(copy_of=st.sampled_from(COPIES))
    def go_on_with_copies(self, copy_of):
        with patched(isotok.tokenizers):
            ours = copy_of(self.toks[0])
        self.toks = [ours, copy_of(self.toks[1])]
        self.change(lambda tok: None)

    @rule(words=flags, framed=flags, data=st.data())
    def encode(self, words, framed, data):
        text = word_lists if words else texts
        sides = data.draw(st.tuples(text) | st.tuples(text, text))
        batch = data.draw(st.lists(text | st.tuples(text, text), min_size=1, max_size=3))
        self.call(
            lambda tok: whole(tok.encode(*sides, is_pretokenized=words, add_special_tokens=framed))
        )
        for name in ("encode_batch", "encode_batch_fast"):
            self.call(lambda tok, n=name: [*map(whole, getattr(tok, n)(batch, words, framed))])

    @rule(ids=ids_lists, skip=flags)
    def decode(self, ids, skip):
        ids = [*ids, self.toks[1].get_vocab_size() - 1]
        self.call(lambda tok: (tok.decode(ids, skip), tok.decode_batch([ids, ids[:2], []], skip)))

    def use_every_word(self):
        text = " ".join(WORDS)
        self.call(lambda tok: whole(tok.encode(text, "a lamp")))
        self.call(lambda tok: tok.decode(tok.encode(text).ids))


class TransformersUse(Use):
    @initialize(name=st.sampled_from(NAMES))
    def load(self, name):
        self.toks = both(name)

    @rule(pair=st.one_of(*(st.tuples(st.just(key), values) for key, values in ATTRIBUTES.items())))
    def assign(self, pair):
        self.change(lambda tok: setattr(tok, *copy.deepcopy(pair)))

    @rule()
    def change_the_input_names_in_place(self):
        self.change(lambda tok: tok.model_input_names.append("attention_mask"))

    @rule(new=st.lists(tokens, max_size=3), special=flags)
    def add_tokens(self, new, special):
        self.change(lambda tok: tok.add_tokens(made(new), special_tokens=special))

    @rule(role=st.sampled_from(["pad_token", "eos_token"]), token=st.sampled_from(WORDS))
    def add_special_token(self, role, token):
        self.change(lambda tok: tok.add_special_tokens({role: token}))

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

    @rule(ids=ids_lists, skip=flags)
    def decode(self, ids, skip):
        ids = [*ids, len(self.toks[1]) - 1]
        self.call(lambda tok: (tok.decode(ids, skip), tok.batch_decode([ids, ids[:2], []], skip)))

    def use_every_word(self):
        text = " ".join(WORDS)
        self.call(lambda tok: exactly(tok(text, "a lamp", return_offsets_mapping=True)))
        self.call(lambda tok: tok.convert_tokens_to_string(tok.tokenize(text)))
        self.call(lambda tok: tok.decode(tok.encode(text), skip_special_tokens=True))


TestBareUse, TestTransformersUse = BareUse.TestCase, TransformersUse.TestCase
TestBareUse.settings = TestTransformersUse.settings = settings(
    max_examples=int(os.environ.get("ISOTOK_PIPELINES", 60)), stateful_step_count=30
)
