import random

import tokenizers
from support.sample_files import encoded

from isotok.spec.added_tokens import AddedToken, numbered
from isotok.spec.read import read_tokenizer


def random_model(rng):
    entries = rng.sample("abcde", rng.randrange(5))
    if rng.random() < 0.3:
        return {"vocab": [[piece, 0] for piece in entries + entries[:1]]}
    ids_with_gaps = rng.sample(range(8), len(entries))
    return {"vocab": dict(zip(entries, ids_with_gaps, strict=True)), "unk_token": "a"}


def test_ids_and_specialness_are_the_reference_s_over_several_calls():
    rng = random.Random(5)
    for _ in range(500):
        data = encoded({"model": random_model(rng)})
        reference = tokenizers.Tokenizer.from_buffer(data)
        model, ours = read_tokenizer(data, "t.json").spec.model, ()
        for _ in range(3):
            batch = [
                AddedToken(99, content, special=rng.random() < 0.3)
                for content in rng.choices(["", *"abcxyz"], k=3)
            ]
            reference.add_tokens(
                [tokenizers.AddedToken(t.content, special=t.special) for t in batch]
            )
            ours = numbered(batch, model, ours)
            assert [t.id for t in ours] == [reference.token_to_id(t.content) for t in ours]
            if len({token.id for token in ours}) < len(ours):
                break  # the reader refuses this
            assert {token.id for token in ours} == set(reference.get_added_tokens_decoder())
            assert [t.special for t in ours] == [not reference.decode([t.id]) for t in ours]
