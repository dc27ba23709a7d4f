"""Load a tokenizer and detokenize with the code of vLLM or SGLang, beside plain `transformers`.

    ISOTOK_PATCH=1 python scripts/try_servers.py vllm MODEL

The server's own plugin loader applies the patch. No server is started, and no GPU is needed.
"""

import argparse
import os
import pickle
from types import SimpleNamespace

os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", HF_HUB_DISABLE_TELEMETRY="1")

TEXT = "The keeper lit the lamp 🦭, 灯台 and slept.\n\n    def f(): pass"
CHAT = [{"role": "user", "content": TEXT}]


def vllm(model):
    from vllm.plugins import load_general_plugins
    from vllm.sampling_params import SamplingParams
    from vllm.tokenizers import get_tokenizer
    from vllm.tokenizers.hf import maybe_make_thread_pool
    from vllm.v1.engine import detokenizer

    def use(tok):
        tok = pickle.loads(pickle.dumps(maybe_make_thread_pool(tok, 2)))
        ids = tok.encode(TEXT)
        request = SimpleNamespace(
            request_id="0",
            prompt_token_ids=ids[:3],
            prompt_embeds=None,
            sampling_params=SamplingParams(),
        )
        chosen = detokenizer.IncrementalDetokenizer.from_new_request(tok, request)
        assert isinstance(chosen, detokenizer.FastIncrementalDetokenizer)
        texts = []
        for stream in (chosen, detokenizer.SlowIncrementalDetokenizer(tok, request)):
            for token_id in ids[3:]:
                stream.update([token_id], False)
            texts.append(stream.get_next_output_text(True, False))
        return tok, texts

    return lambda: use(get_tokenizer(model)), load_general_plugins


def sglang(model):
    from sglang.srt.hf_transformers.tokenizer import get_tokenizer
    from sglang.srt.managers.detokenizer_manager import DetokenizerManager
    from sglang.srt.plugins import load_plugins

    def use(tok):
        ids = tok.encode(TEXT)
        windows = [ids[start : start + 5] for start in range(len(ids))]
        skips = [start % 2 == 0 for start in range(len(ids))]
        manager = SimpleNamespace(tokenizer=tok)
        return tok, DetokenizerManager._grouped_batch_decode(manager, windows, skips, skips)

    return lambda: use(get_tokenizer(model)), load_plugins


def results(run):
    tok, texts = run()
    chat = tok.chat_template and dict(tok.apply_chat_template(CHAT))
    return getattr(tok, "engine", "transformers"), (texts, dict(tok(TEXT)), chat)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", choices=["vllm", "sglang"])
    parser.add_argument("model")
    options = parser.parse_args()
    run, load_plugins = globals()[options.server](options.model)
    _, expected = results(run)
    load_plugins()
    engine, found = results(run)
    print(f"engine: {engine}; results: {'the same' if found == expected else 'DIFFERENT'}")
    raise SystemExit(found != expected)


if __name__ == "__main__":
    main()
