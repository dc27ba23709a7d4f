"""The name of what a line of code starts to define, in any language."""

import re

_NAME = r"[A-Za-z_$~][\w$]*+(?:(?:\.|::?)~?[\w$]++|-\w++)*+[?!]?"
_MODIFIERS = r"""(?: (?: pub(?:\([\w: ]*\))? | export | default | declare | async | local | static
    | public | private | protected | internal | abstract | final | sealed | open | override
    | partial | unsafe | const | extern(?:[ ]"\w+")? | inline | suspend | data | case | readonly
    | typedef | mutating | enum(?=[ ]class) ) [ ]+ )*"""
_KEYWORD = r"""(?: class | def | defp | defmodule | defmacro | defn | defun | fn | fun | func
    | function\*? | sub | proc | module | mod | namespace | interface | trait | protocol | extension
    | object | record | macro_rules! | message | service )"""
_TYPE_PARAMETERS = r"(?:<(?:[^<>\n]|<[^<>\n]*>)*+>)?"
_PARAMETERS = r"\( (?: [^()] | \([^()]*+\) )*+ \)"
_CONTROL = r"""(?: if | else | elif | elseif | for | foreach | while | until | switch | match | when
    | catch | try | using | lock | fixed | synchronized | return | new | throw | await | with | do
    | func | function | go | defer | select | case | unless | assert | yield | loop )\b"""

_FORMS = (
    rf"func [ ] \([^()]*\) [ ] ({_NAME}) [(\[]",  # a method of Go
    rf"\(? {_MODIFIERS} {_KEYWORD} [ ]+ (?:self\.)? ({_NAME})",
    rf"{_MODIFIERS} (?:struct|enum|union|type) [ ]+ ({_NAME}) [^();\n]* (?:\n[ \t]*)? \{{",
    rf"{_MODIFIERS} impl {_TYPE_PARAMETERS} [ ] (?:[^\n{{]*?[ ]for[ ])? &? ({_NAME})",
    # A function that is assigned to a name.
    rf"""{_MODIFIERS} (?:(?:let|var)[ ])? ({_NAME}) [ ]*[=:][ ]* (?:async[ ])?
        (?: function\b | (?:{_PARAMETERS}|\w+) (?::[^=\n]*)? [ ]*=> )""",
    # C and its kin, and shell: any types, a name, its parameters, and then a brace.
    rf"""(?!{_CONTROL}) (?: [\w:<>,.?*&\[\] \t]*? [ \t*&] )?? (?!{_CONTROL}) (\#?{_NAME})
        {_TYPE_PARAMETERS} [ ]? {_PARAMETERS} (?: [^;{{}}()=\n]*+ | \s*:[^;{{}}\n]*+ ) \s* \{{""",
)
_DEFINITION = re.compile(rf"\s*+ (?: {' | '.join(_FORMS)} )", re.VERBOSE)
_LONGEST_HEAD = 600  # characters


def name_at(text: str, start: int) -> str | None:
    found = _DEFINITION.match(text, start, start + _LONGEST_HEAD)
    return found[found.lastindex or 0] if found else None
