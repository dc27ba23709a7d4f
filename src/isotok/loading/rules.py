"""The loading rules: from a source to the Spec that `transformers` would run, and its settings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from isotok.errors import SpecError
from isotok.formats.file import Opened
from isotok.loading.ambiguity import refuse_ambiguous_tokens, refuse_unfit_tokens
from isotok.loading.classes import GENERIC, choose_class
from isotok.loading.config import (
    OVERRIDES,
    Configs,
    Document,
    check_overrides,
    keys_of_kind,
    read_configs,
)
from isotok.loading.mistral_fix import with_mistral_fix
from isotok.loading.options import EXTRAS, OLD_EXTRAS, Options, gather
from isotok.loading.profiles import PROFILES, templates
from isotok.loading.profiles.profile import Built, Profile
from isotok.loading.rebuilt import rebuilt_parts
from isotok.loading.settings import Settings
from isotok.loading.stored import Stored
from isotok.loading.summary import summarize
from isotok.loading.tokens import Stated, as_added, content, tokens_to_add
from isotok.loading.vocabulary import open_vocabulary, refuse_differences
from isotok.source import Source, files
from isotok.spec import Spec
from isotok.spec.added_tokens import AddedToken, numbered
from isotok.spec.documents import parse_json
from isotok.spec.processors import PostProcessor
from isotok.spec.read import TokenizerFile

Batch: TypeAlias = list[AddedToken]  # the tokens of one call of `add_tokens`


@dataclass(frozen=True)
class Loaded:
    spec: Spec
    settings: Settings
    options: Options
    opened: Opened
    file: TokenizerFile  # before the rules
    target: Spec | None  # under the settings' `target_overrides`, which change only the template


def load(source: Source, inexact: bool = False) -> Loaded:
    """`inexact` lets through a file of another format whose results isotok cannot give."""
    configs = read_configs(source)
    edits = [parse_json(edit.encode(), OVERRIDES) for edit in source.edits]
    overrides: Document = {}
    for edit in edits:
        overrides |= edit.get("overrides", {})
    check_overrides(overrides, configs)
    name, profile = class_and_profile(configs, overrides)

    stored = open_vocabulary(configs, name, overrides)
    if not inexact:
        refuse_differences(stored.opened, source)
    rules = _Rules(configs, stored, profile)
    options = rules.options(overrides)
    spec = rules.pipeline(options)
    bare, batches = spec, rules.batches_through(edits, options)
    spec = _with_batches(bare, batches)
    refuse_unfit_tokens(spec, rules.file, source)
    refuse_ambiguous_tokens(spec, rules.file, source)
    built = Built(spec, options)
    spec = replace(spec, post_processor=rules.post_processor(built))
    if not source.as_written:
        spec = with_mistral_fix(spec, options)
    for edit in edits:
        if "variant" in edit:
            spec = profile.variants[edit["variant"]](Built(spec, options, built.missed))
    unflagged = _unflagged(built.spec, [rules.stated_tokens(bare), *batches])
    pad_is_free = rules.pad_is_free(bare, built.spec, edits, overrides)
    settings = summarize(name, profile, built, stored.opened, unflagged, pad_is_free)
    if files.TOKENIZER in source.files:
        settings["rebuilt_parts"] = rebuilt_parts(stored.file.spec, spec)
    target = None
    if settings["target_overrides"]:
        for_target = replace(built, options=rules.options(overrides | settings["target_overrides"]))
        with suppress(SpecError):  # a wrong language is for the call that needs it to report
            target = replace(spec, post_processor=rules.post_processor(for_target))
    return Loaded(spec, settings, options, stored.opened, stored.file, target)


def _with_batches(spec: Spec, batches: Sequence[Batch]) -> Spec:
    for batch in batches:
        spec = replace(spec, added_tokens=numbered(batch, spec.model, spec.added_tokens))
    return spec


def _unflagged(spec: Spec, batches: Sequence[Batch]) -> list[str]:
    """A token stays special if it ever was, but `tokenizers` shows the flag that it got last."""
    last = {token.content: token.special for batch in batches for token in batch}
    return sorted(
        t.content for t in spec.added_tokens if t.special and last.get(t.content) is False
    )


def class_and_profile(configs: Configs, overrides: Document) -> tuple[str, Profile]:
    choice = choose_class(configs, overrides)
    profile = None if choice.remote else PROFILES.get(choice.name)
    generic = PROFILES[GENERIC]
    if configs.source.as_written:
        if idle := overrides.keys() & keys_of_kind("pipeline_switch", "pipeline_name"):
            raise ValueError(f"{min(idle)} cannot change a pipeline that runs as written")
        return choice.name, replace(
            profile or generic, text_fixes=(), settings=generic.settings, fixed_roles=()
        )
    if profile is None:
        reason = (
            "is code in the model's repository, which isotok never runs"
            if choice.remote
            else "does more than run a pipeline, and isotok cannot reproduce it"
        )
        problem = f"{choice.name!r} {reason}; pass as_written=True to run the file's own pipeline"
        raise SpecError(configs.source.path(choice.file), choice.pointer, problem)
    return choice.name, profile


@dataclass(frozen=True)
class _Rules:
    configs: Configs
    stored: Stored
    profile: Profile

    @property
    def file(self) -> TokenizerFile:
        return self.stored.file

    def options(self, overrides: Document) -> Options:
        defaults = {**self.stored.opened.config, **self.profile.defaults}
        options = self.stored.amend(gather(self.configs, self.file, defaults, overrides))
        roles = dict(options.roles)
        for role, flags in self.profile.flags.items():
            if isinstance(roles.get(role), str):
                roles[role] = {"content": roles[role], **flags}
        for role, stand_in in self.profile.stand_ins.items():
            if role not in roles and stand_in in roles:
                roles = {role: roles[stand_in], **roles}
        for role in self.profile.fixed_roles:
            if role in roles and content(roles[role]) != (fixed := self.profile.defaults[role]):
                raise options.refusal(role, f"this tokenizer class only works with {fixed!r}")
        return replace(options, roles=roles)

    def pipeline(self, options: Options) -> Spec:
        stored = self.file.spec
        if options.as_written or self.profile.pipeline is None:
            return stored
        return replace(self.profile.pipeline(stored, options), post_processor=stored.post_processor)

    def batches_through(self, edits: Sequence[Document], final: Options) -> list[Batch]:
        """Tokens in the order of adding, so that no later edit moves one that a caller added."""
        earlier: list[Batch] = []
        callers: list[Batch] = []
        overrides: Document = {}
        for edit in edits:
            overrides = overrides | edit.get("overrides", {})
            if "tokens" in edit:
                callers.append([as_added(token, edit["special"]) for token in edit["tokens"]])
                earlier += [*self._batches(self.options(overrides)), callers[-1]]
        return earlier + self._batches(final) + callers

    def stated_tokens(self, pipeline: Spec) -> Batch:
        """The file's, where they are in use."""
        return list(self.file.stated_added_tokens) if pipeline.added_tokens else []

    def pad_is_free(
        self, pipeline: Spec, final: Spec, edits: Sequence[Document], overrides: Document
    ) -> bool:
        """Would a new pad token only be appended, as a plain special token?"""
        source = self.configs.source
        if files.TOKENIZER not in source.files and not source.as_written:
            return False  # a converter may place it in the vocabulary
        probe = as_added("\0 no such token", special=True)
        options = self.options(overrides | {"pad_token": probe.content})
        found = _with_batches(pipeline, self.batches_through(edits, options))
        return {*found.added_tokens} == {*_with_batches(final, [[probe]]).added_tokens}

    def _batches(self, options: Options) -> list[Batch]:
        if options.as_written:
            return [self._tokens_as_written(options)]
        present = () if self.profile.pipeline else self.file.spec.added_tokens
        extras = self.profile.extras(options)
        first = tokens_to_add(present, options.listed, options.roles, extras)
        if self.profile.adds_again is None:
            return [first]
        again: list[Stated] = [*options.roles.values(), *extras]
        if self.profile.adds_again == "plain":
            again = [content(token) for token in again]
        return [first, [as_added(token, special=True) for token in again]]

    def _tokens_as_written(self, options: Options) -> Batch:
        """Only a special token that the caller names, and that the file lacks, is added."""
        stored = Built(self.file.spec, options)
        named = [token for role, token in options.roles.items() if role in options.overrides]
        for key in (EXTRAS, OLD_EXTRAS):
            extras = options.overrides.get(key) or ()
            named += extras.values() if isinstance(extras, dict) else extras
        return [as_added(token, True) for token in named if stored.find(content(token)) is None]

    def post_processor(self, built: Built) -> PostProcessor | None:
        stored = built.spec.post_processor
        if built.options.as_written:
            asked = built.options.overrides.keys() & templates.PLAIN_KEYS
            return templates.plain(built) if asked else stored
        if built.options.values.keys() & templates.PLAIN_KEYS:
            stored = templates.plain(built)
            built = replace(built, spec=replace(built.spec, post_processor=stored))
        if self.profile.template:
            return self.profile.template(built)
        return stored or templates.plain(built)
