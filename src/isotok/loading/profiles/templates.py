"""The post-processors that classes build.

A template is spelled as words: `A` and `B` are the texts, any other word is a role such as `cls`,
and `:1` gives a type id.
"""

from collections.abc import Callable
from functools import partial

from isotok.loading.profiles.profile import Built, TokenAndId
from isotok.loading.registry import registry
from isotok.spec import processors
from isotok.spec.processors import PostProcessor, SpecialToken, Template, TemplateProcessing, Text


def _filled(single: str, pair: str, built: Built, **named: TokenAndId) -> PostProcessor:
    """`named` gives the words that are not roles."""

    def piece(word: str) -> Text | SpecialToken:
        name, _, digits = word.partition(":")
        type_id = int(digits or 0)
        if name in ("A", "B"):
            return Text("A" if name == "A" else "B", type_id)
        token, token_id = named.get(name) or built.role(name)
        return SpecialToken(token, (token_id,), (token,), type_id)

    def pieces(words: str) -> Template:
        return tuple(map(piece, words.split()))

    return TemplateProcessing(pieces(single), pieces(pair))


def of(single: str, pair: str) -> Callable[[Built], PostProcessor]:
    return partial(_filled, single, pair)


PLAIN_KEYS = {"add_bos_token", "add_eos_token"}
_BERT = "cls A sep", "cls A sep B:1 sep:1"
bert = of(*_BERT)
xlm_roberta = of("bos A eos", "bos A eos eos B eos")


def _asked_for(built: Built, role: str) -> list[str]:
    options = built.options
    return [role] if options[f"add_{role}_token"] and f"{role}_token" in options.roles else []


def plain(built: Built) -> PostProcessor:
    """What `add_bos_token` and `add_eos_token` ask for."""
    bos, eos = _asked_for(built, "bos"), _asked_for(built, "eos")
    single = " ".join([*bos, "A", *eos])
    return _filled(single, " ".join([single, *(f"{word}:1" for word in (*bos, "B", *eos))]), built)


def infilling(built: Built, framed: bool) -> PostProcessor:
    bos, eos = (_asked_for(built, role) if framed else [] for role in ("bos", "eos"))
    return _filled("A", " ".join([*bos, "prefix A suffix B middle", *eos]), built)


def albert(built: Built) -> PostProcessor:
    return built.spec.post_processor or _filled(
        *_BERT, built, cls=("[CLS]", built.role("cls")[1]), sep=("[SEP]", built.role("sep")[1])
    )


def code_gen(built: Built) -> PostProcessor:
    return built.spec.post_processor or processors.ByteLevel(True, trim_offsets=False)


def roberta(built: Built) -> PostProcessor:
    trim, prefix = bool(built.options["trim_offsets"]), bool(built.options["add_prefix_space"])
    return processors.RobertaProcessing(built.role("cls"), built.role("sep"), trim, prefix)


def mpnet(built: Built) -> PostProcessor:
    return processors.RobertaProcessing(built.role("cls"), built.role("sep"), True, False)


def clip(built: Built) -> PostProcessor:
    return processors.RobertaProcessing(built.role("bos"), built.role("eos"), False, False)


def herbert(built: Built) -> PostProcessor:
    return processors.BertProcessing((built.role("cls")[0], 0), (built.role("sep")[0], 2))


def t5(built: Built) -> PostProcessor:
    return _filled("A eos", "A eos B eos", built, eos=("</s>", built.role("eos")[1]))


def splinter(built: Built) -> PostProcessor:
    if built.options["padding_side"] == "left":
        pair = "cls A sep B:1 question dot sep:1"
    else:
        pair = "cls A question dot sep B:1 sep:1"
    return _filled("cls A sep", pair, built, dot=(".", built.token(".")[1]))


def _with_language(built: Built, default: str, leads: bool) -> PostProcessor:
    language = built.options["src_lang"] or default
    if (language_id := built.find(language)) is None:  # `transformers` would put unk there
        raise built.options.refusal("src_lang", f"{language!r} is not a language of this model")
    frame = "language {} eos" if leads else "{} eos language"
    return _filled(frame.format("A"), frame.format("A B"), built, language=(language, language_id))


def mbart(built: Built) -> PostProcessor:
    return _with_language(built, "en_XX", leads=False)


def mbart50(built: Built) -> PostProcessor:
    return _with_language(built, "en_XX", leads=True)


def nllb(built: Built) -> PostProcessor:
    return _with_language(built, "eng_Latn", leads=not built.options["legacy_behaviour"])


def whisper(built: Built) -> PostProcessor:
    options = built.options
    named = {"start": built.token("<|startoftranscript|>")}
    if options["language"] is not None:
        named["language"] = _whisper_language(built, start_id=named["start"][1])
    if (task := options["task"]) is not None:
        if task not in ("transcribe", "translate"):
            raise options.refusal("task", f"found {task!r}; expected 'transcribe' or 'translate'")
        named["task"] = built.token(f"<|{task}|>")
    if not options["predict_timestamps"]:
        named["untimed"] = built.token("<|notimestamps|>")
    prefix = " ".join(named)
    return _filled(f"{prefix} A eos", f"{prefix} A B:1 eos:1", built, **named)


def _whisper_language(built: Built, start_id: int) -> TokenAndId:
    """The languages follow the start token in a fixed order, whatever they are called."""
    language = built.options["language"]
    position = registry()["whisper_languages"].get(language.lower())
    by_id = {token.id: token.content for token in built.spec.added_tokens}
    if position is None or start_id + 1 + position not in by_id:
        problem = f"{language!r} is not a language of this model; expected a name or code, as 'fr'"
        raise built.options.refusal("language", problem)
    return by_id[start_id + 1 + position], start_id + 1 + position


def rembert(built: Built) -> PostProcessor:
    """The class sets its template, and then has it overwritten unless the file had one."""
    asked = built.options.values.keys() & PLAIN_KEYS
    return plain(built) if asked or built.spec.post_processor is None else bert(built)
