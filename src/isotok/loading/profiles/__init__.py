"""What each tokenizer class of `transformers` makes of a file. These rules exist nowhere else.

A known class with no row here does more than a pipeline and a template can, and is refused.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from isotok.loading.classes import GENERIC
from isotok.loading.profiles import bpe_pipelines as bpe
from isotok.loading.profiles import calls, extras, templates
from isotok.loading.profiles import unigram_pipelines as unigram
from isotok.loading.profiles import word_piece_pipelines as word_piece
from isotok.loading.profiles.profile import Profile
from isotok.loading.registry import registry


def _roles(**tokens: str | None) -> dict[str, Any]:
    return {f"{role}_token": token for role, token in tokens.items()}


_END = "<|endoftext|>"
_GPT = _roles(bos=_END, eos=_END, unk=_END)
_ANGLED = _roles(bos="<s>", eos="</s>", unk="<unk>")
_T5 = _roles(eos="</s>", unk="<unk>", pad="<pad>")
_UNMASKED = _ANGLED | _roles(sep="</s>", pad="<pad>", cls="<s>")
_FAIRSEQ = _UNMASKED | _roles(mask="<mask>")
_BRACKETED = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_DEBERTA = _BRACKETED | _roles(bos="[CLS]", eos="[SEP]")
_ALBERT = _DEBERTA | _roles(unk="<unk>", pad="<pad>")
_XLNET = _FAIRSEQ | _roles(sep="<sep>", cls="<cls>")
_GEMMA = _roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>")
_QWEN = _roles(eos=_END, unk=_END, pad=_END)

_UNCASED = {"do_lower_case": True, "tokenize_chinese_chars": True}
_PREFIXED = {"add_prefix_space": True}
_MASK_TAKES_SPACE = {"mask_token": {"lstrip": True}}
_ALL_AS_OBJECTS: dict[str, dict[str, bool]] = {role: {} for role in _FAIRSEQ} | _MASK_TAKES_SPACE
_TYPES_SECOND = ("input_ids", "token_type_ids", "attention_mask")
_TYPES_LAST = ("input_ids", "attention_mask", "token_type_ids")

_untyped_bert = Profile(_BRACKETED | _UNCASED, word_piece.bert, templates.bert)
_bert = replace(_untyped_bert, model_input_names=_TYPES_SECOND)
_dpr = replace(_bert, pipeline=word_piece.dpr)
_gpt2 = Profile(_GPT | _roles(pad=None), bpe.gpt2)
_t5 = Profile(_T5 | {"extra_ids": 100}, unigram.t5, templates.t5, extras.sentinels)

PROFILES: dict[str, Profile] = {
    GENERIC: Profile(),
    "ParakeetTokenizer": Profile(settings=calls.ctc),
    # WordPiece
    "BertTokenizer": _bert,
    "ConvBertTokenizer": replace(_bert, pipeline=None),
    "DistilBertTokenizer": _untyped_bert,
    "DPRContextEncoderTokenizer": _dpr,
    "DPRQuestionEncoderTokenizer": _dpr,
    "FunnelTokenizer": Profile(
        _XLNET | _UNCASED | {"clean_text": True, "wordpieces_prefix": "##"},
        word_piece.funnel,
        templates.of("cls:2 A sep", "cls:2 A sep B:1 sep:1"),
    ),
    "MPNetTokenizer": Profile(
        _FAIRSEQ | _roles(unk="[UNK]") | _UNCASED,
        word_piece.bert,
        templates.mpnet,
        flags=_ALL_AS_OBJECTS,
    ),
    "SplinterTokenizer": Profile(
        _BRACKETED | _roles(question="[QUESTION]") | _UNCASED,
        word_piece.bert,
        templates.splinter,
        fixed_roles=["question_token"],
    ),
    # Byte-level BPE
    "BlenderbotTokenizer": Profile(_FAIRSEQ | _PREFIXED, bpe.gpt2, flags=_MASK_TAKES_SPACE),
    "CLIPTokenizer": Profile(
        _GPT | _roles(bos="<|startoftext|>", pad=_END),
        bpe.clip,
        templates.clip,
        text_fixes=["word_ends"],
    ),
    "CodeGenTokenizer": replace(_gpt2, template=templates.code_gen, settings=calls.code_gen),
    "CohereTokenizer": Profile(
        _roles(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>", sep="<SEP>")
        | _roles(pad="<PAD>", cls="<CLS>", mask="<MASK_TOKEN>"),
        bpe.cohere,
        adds_again="as given",
        padding_side="left",
    ),
    "DebertaTokenizer": Profile(
        _DEBERTA,
        bpe.gpt2,
        templates.of("cls A sep", "cls A sep sep B sep"),
        model_input_names=_TYPES_LAST,
    ),
    "GPT2Tokenizer": _gpt2,
    "GPTNeoXTokenizer": Profile(_GPT | _roles(pad="<|padding|>"), bpe.gpt_neox, templates.plain),
    "NougatTokenizer": Profile(_ANGLED | _T5, bpe.nougat, templates.of("bos A eos", "A B:1")),
    "Qwen2Tokenizer": Profile(_QWEN, bpe.qwen2, adds_again="plain"),
    "Qwen3_5Tokenizer": Profile(_QWEN, bpe.qwen3_5),
    "RobertaTokenizer": Profile(_FAIRSEQ | {"trim_offsets": True}, bpe.gpt2, templates.roberta),
    "WhisperTokenizer": Profile(
        _GPT,
        bpe.gpt2,
        templates.whisper,
        flags={role: {"special": True} for role in _GPT},
        text_fixes=["timestamps"],
        settings=calls.whisper,
    ),
    # Other BPE
    "CodeLlamaTokenizer": Profile(
        _ANGLED | extras.INFILLING | {"add_bos_token": True},
        bpe.code_llama,
        extras=extras.code_llama,
        fixed_roles=["fill_token"],
        settings=calls.code_llama,
        variants=calls.INFILLING,
        padding_side="left",
    ),
    "ErgoTokenizer": Profile(
        _GEMMA | _roles(eos="<ctrl100>", mask=None) | {"add_bos_token": False},
        bpe.ergo,
        padding_side="left",
    ),
    "GemmaTokenizer": Profile(_GEMMA, bpe.gemma, padding_side="left"),
    "HerbertTokenizer": Profile(
        _FAIRSEQ | _roles(bos=None, eos=None), bpe.herbert, templates.herbert
    ),
    "LlamaTokenizer": Profile(_ANGLED, bpe.llama, padding_side="left"),
    "NllbTokenizer": Profile(
        _FAIRSEQ,
        bpe.nllb,
        templates.nllb,
        extras.nllb,
        settings=calls.translation,
        flags={"mask_token": {"lstrip": True, "normalized": True}},
    ),
    "OpenAIGPTTokenizer": Profile(_roles(unk="<unk>"), bpe.openai_gpt),
    "ReformerTokenizer": Profile(_roles(eos="</s>", unk="<unk>"), bpe.nllb, adds_again="as given"),
    "Siglip2Tokenizer": Profile(_GEMMA, bpe.siglip2, padding_side="left"),
    "Tipsv2Tokenizer": Profile(
        _roles(unk="<unk>", pad="<pad>") | {"model_max_length": 64, "do_lower_case": True},
        bpe.tipsv2,
    ),
    "EsmcTokenizer": Profile(
        _GEMMA | _roles(bos=None, cls="<cls>", chain_break="|") | {"extra_special_tokens": None},
        bpe.esmc,
        templates.of("cls A eos", "A B:1"),
        stand_ins={"bos_token": "cls_token"},
    ),
    # Unigram
    "AlbertTokenizer": Profile(
        _ALBERT | _PREFIXED | {"do_lower_case": True}, unigram.albert, templates.albert
    ),
    "BarthezTokenizer": Profile(_FAIRSEQ | _PREFIXED, unigram.barthez, flags=_MASK_TAKES_SPACE),
    "BigBirdTokenizer": Profile(
        _ALBERT | _ANGLED | _PREFIXED, unigram.big_bird, templates.bert, flags=_ALL_AS_OBJECTS
    ),
    "CamembertTokenizer": Profile(
        _FAIRSEQ | _PREFIXED,
        unigram.camembert,
        templates.xlm_roberta,
        extras.by_default("<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"),
        flags=_MASK_TAKES_SPACE,
    ),
    "DebertaV2Tokenizer": Profile(
        _DEBERTA | _PREFIXED | {"unk_id": 1},
        unigram.deberta_v2,
        templates.bert,
        model_input_names=_TYPES_LAST,
    ),
    "FNetTokenizer": Profile(_ALBERT, model_input_names=("input_ids", "token_type_ids")),
    "LasrTokenizer": replace(_t5, pipeline=partial(unigram.t5, unk_id=3), settings=calls.ctc),
    "MBartTokenizer": Profile(
        _FAIRSEQ,
        unigram.mbart,
        templates.mbart,
        extras.mbart,
        settings=calls.translation,
        flags=_MASK_TAKES_SPACE,
    ),
    "MBart50Tokenizer": Profile(
        _FAIRSEQ | _roles(bos=None),
        unigram.mbart50,
        templates.mbart50,
        extras.after_given(*registry()["mbart50_languages"]),
        flags=_MASK_TAKES_SPACE,
        settings=calls.translation,
        late_extras=registry()["mbart50_languages"],
    ),
    "PegasusTokenizer": Profile(
        _T5 | {"mask_token": "<mask_2>", "mask_token_sent": "<mask_1>", "offset": 103},
        unigram.pegasus,
        templates.of("A eos", "A B eos"),
        extras.pegasus,
    ),
    "RemBertTokenizer": Profile(
        _ALBERT | _PREFIXED | {"keep_accents": True},
        unigram.rembert,
        templates.rembert,
        adds_again="as given",
    ),
    "T5Tokenizer": _t5,
    "VideoPrismTokenizer": replace(_t5, template=None),
    "XGLMTokenizer": Profile(
        _UNMASKED | _PREFIXED,
        unigram.xglm,
        templates.of("eos A", "eos A eos eos B"),
        extras.after_given(*(f"<madeupword{number}>" for number in range(7))),
    ),
    "XLMRobertaTokenizer": Profile(
        _FAIRSEQ | _PREFIXED, unigram.xlm_roberta, templates.xlm_roberta
    ),
    "XLNetTokenizer": Profile(
        _XLNET | {"unk_id": 0},
        unigram.xlnet,
        templates.of("A sep cls:2", "A sep B:1 sep:1 cls:2"),
        extras.by_default("<eop>", "<eod>"),
        flags=_MASK_TAKES_SPACE,
        padding_side="left",
    ),
}
