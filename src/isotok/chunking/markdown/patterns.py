"""One pattern for each kind of block: those of CommonMark, and those that sites add to it.

They are in verbose syntax, and match from the first character after the margin to the end of the
block's last line. `_BLOCKS` has them in the order in which they are tried. To add a kind, put it
there, in `_INTERRUPTION` if it may follow a paragraph without a blank line, and say in `__init__`
how it is divided.
"""

import re
from functools import lru_cache

_FLAGS = re.MULTILINE | re.VERBOSE
_MARGIN = r"[ ]{0,3}+"
_END = r"[ \t]*+$"
_FILLED = r"[ \t]*+.+"  # the rest of a line that is not blank
_BREAKS = r"(?>[ \t\n]*\n)"  # the end of a line, and any blank ones


def _indent(columns: int) -> str:
    """At least so many. A tab reaches to the next multiple of four."""
    tab = r"[ ]{0,3}\t"
    with_tabs = rf"(?:[ ]{{4}}|{tab}){{{columns // 4}}} (?:[ ]{{{columns % 4}}}|{tab})"
    return rf"(?: [ ]{{{columns}}} | (?=[ ]*+\t) {with_tabs} )"


def _through(end: str) -> str:
    return rf"(?: (?s:.*?){end} .* | (?s:.*) )"


def _between(start: str, end: str) -> str:
    """It fails at another start, so that those that are never closed take linear time."""
    return rf"{start} (?:(?!{start})[\s\S])*? {end} .*"


# CommonMark
_HASHES = r"\#{1,6}(?![^ \t\n])"
_UNDERLINE = rf"(?:=++|-++){_END}"
_RULE = r"(?: -[ \t]*-[ \t]*-[- \t]*+ | \*[ \t]*\*[ \t]*\*[* \t]*+ | _[ \t]*_[ \t]*_[_ \t]*+ )$"
_OPENING_FENCE = r"(?: `{3,}+(?=[^`\n]*+$) | ~{3,}+ )"
_CLOSING_FENCE = rf"{_MARGIN} (?P=fence) (?:(?<=`)`*+|(?<=~)~*+) {_END}"
_FENCE = rf"(?P<fence>{_OPENING_FENCE}) .* (?:\n(?!{_CLOSING_FENCE}).*)*+ (?:\n.*)?"
_INDENTED_CODE = rf"{_indent(4)}{_FILLED} (?: {_BREAKS}{_indent(4)}{_FILLED} )*+"
_ITEM_MARK = r"(?:[-+*]|[0-9]{1,9}[.)])(?![^ \t\n])"
_SHORT_ITEM = rf"{_ITEM_MARK} [ ] (?P<text>\S) .*+ (?= \n{_ITEM_MARK} | \n\n++\S )"  # of one line
_FIRST_ITEM = r"(?:[-+*]|0*1[.)])[ \t]++."  # only such a one may interrupt a paragraph
_QUOTED_LINES = rf"(?:\n{_MARGIN}>.*)*+"
_LINK_DEFINITION = rf"""\[ (?!\^) [ \t]*+[^\[\]\n]+ \]: [ \t]*+ \S++ (?:[ \t]++["'(].*)? {_END}"""

# MDX, whose components are written with a capital, and hold Markdown.
_ENDS_WITH_TAG = rf".*>{_END}"
_COMPONENT = rf"</?[A-Z][A-Z\d.]*+[a-z][\w.]*+(?![^\s/>]) {_ENDS_WITH_TAG}"
_TAG_ABOVE_FENCE = rf"</?[A-Za-z][\w-]*+(?![^\s>]) {_ENDS_WITH_TAG} (?=\n[ \t]*+{_OPENING_FENCE})"
_MDX_COMMENT = _between(r"\{/\*", r"\*/\}")
_MDX_TEMPLATE = r"""(?: <[A-Z] | export[ ] | (?=\{) ) (?: [^`>\n]++ | \n(?![ \t]*+$) ){0,20}+
    (?: (?<=\{) | (?<==[ ]) ) ` (?: [^`\\]++ | \\[\s\S] )*+ ` (?=[};]|[ ]?$) .*"""

# Code and comments in the templates of Jekyll and Hugo, and code in MyST
_TEMPLATE_CODE = " | ".join(
    [
        _between(r"\{%-?[ ]*highlight\b", r"\{%-?[ ]*endhighlight"),
        _between(r"\{%-?[ ]*comment\b", r"\{%-?[ ]*endcomment"),
        _between(r"\{\{<[ ]*highlight\b", r"\{\{<[ ]*/[ ]*highlight"),
        _between(r":::++\{code", r"\n[ \t]*+:::"),
    ]
)

# Admonitions: between colons in Docusaurus, VitePress, MyST and Pandoc, and indented in MkDocs.
_COLONS = r":::.*"
_ADMONITION = r"""(?: (?:!!!|\?\?\?\+?)[ ]+\w | ===[!+]*[ ]+" )"""
_TAG_LINE = rf"(?: {_COMPONENT} | {_TAG_ABOVE_FENCE} | {_COLONS} )"

# The seven kinds of HTML block. The first five go on past blank lines.
_VERBATIM = r"(?i:pre|script|style|textarea)"
_BLOCK_TAG = r"""</?(?i: address|article|aside|base|basefont|blockquote|body|caption|center|col
    |colgroup|dd|details|dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset
    |h[1-6]|head|header|hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup
    |option|p|param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul
    )(?=[\s>]|/>|$)"""
_ATTRIBUTE = (
    r"""[ \t]++[A-Za-z_:][\w.:-]*+ (?:[ \t]*+=[ \t]*+(?:[^\s"'=<>`]++|'[^'\n]*'|"[^"\n]*"))?"""
)
_LONE_TAG = (
    rf"<(?: [A-Za-z][A-Za-z0-9-]*+ (?:{_ATTRIBUTE})*+ [ \t]*+/? | /[A-Za-z][\w-]*+[ \t]*+ )>{_END}"
)
_RAW_HTML = {
    rf"<{_VERBATIM}(?![^\s>])": f"</{_VERBATIM}>",
    r"<(?=!--)": "-->",
    r"<(?=\?)": r"\?>",
    r"<!\[CDATA\[": r"\]\]>",
    r"<![A-Za-z]": ">",
}
_CLOSED_HTML = " | ".join(start + _through(end) for start, end in _RAW_HTML.items())
_LEAVES_HTML = rf"[ \t]*+{_TAG_LINE} | {_MARGIN}{_OPENING_FENCE}"
_OPEN_HTML = rf"(?:{_BLOCK_TAG}|{_LONE_TAG}) .* (?:\n(?!{_LEAVES_HTML}){_FILLED})*+"

_INTERRUPTION = rf"""(?=[-#`~>*_<:!?={{]) (?: {_HASHES} | {_OPENING_FENCE} | > | {_RULE}
    | {" | ".join(_RAW_HTML)} | {_BLOCK_TAG} | {_TAG_LINE} | {_ADMONITION} | {_TEMPLATE_CODE} )"""
# It goes on with a paragraph in the list item or quote above, though it lacks their indent or mark.
_LAZY_LINE = rf"\n(?!{_MARGIN}(?:{_INTERRUPTION}|{_ITEM_MARK})) {_FILLED}"

# GitHub's tables and formulas
_BELOW_TABLE_HEAD = rf"\n{_MARGIN} (?=[-:|]) (?!-[ \t]) (?=.*\|) (?=.*-) [-:| \t]++$"
_TABLE_ROWS = rf"{_BELOW_TABLE_HEAD} (?:{_LAZY_LINE})*+"
_FORMULA = " | ".join(
    rf"{start} (?!.*{end}) .*+ (?:\n(?!.*{end}){_FILLED}){{0,200}}+ \n.*{end}.*"
    for start, end in [(r"\$\$", r"\$\$"), (r"\\begin\{", r"\\end\{"), (r"\\\[", r"\\\]")]
)

_ENDS_PARAGRAPH = rf"{_INTERRUPTION} | {_FIRST_ITEM} | {_UNDERLINE} | {_FORMULA}"
_PARAGRAPH_LINES = rf"""(?: \n (?: (?=[A-Za-z]) | (?!{_MARGIN}(?:{_ENDS_PARAGRAPH})) )
    {_FILLED}+ (?!{_BELOW_TABLE_HEAD}) )*+"""

_BLOCKS = {
    "heading": rf"(?P<hashes>{_HASHES}) .*",
    "code": _FENCE,
    "rule": _RULE,
    "short_item": _SHORT_ITEM,
    "item": rf"{_ITEM_MARK} (?P<gap>[ \t]*+) .*",  # its first line; `indented_lines` has more
    "admonition": rf"{_ADMONITION} .*",  # likewise
    "quote": rf">.* {_QUOTED_LINES}",
    "comment": f"(?:{_CLOSED_HTML} | {_MDX_COMMENT})",
    "template": f"(?:{_MDX_TEMPLATE} | {_TEMPLATE_CODE})",
    "tag": _TAG_LINE,
    "html": _OPEN_HTML,
    "definitions": rf"{_LINK_DEFINITION} (?:\n[ \t]*+{_LINK_DEFINITION})*+",
    "formula": f"(?:{_FORMULA})",
}
_MARKED = " | ".join(f"{pattern} (?P<{name}>)" for name, pattern in _BLOCKS.items())

# It skips blank lines. The last group of a match is empty, and names the kind of block.
next_block = re.compile(
    rf"""{_BREAKS}?+ (?P<start>) (?![ \t]*+\Z) (?:
          (?=[ \t]) {_INDENTED_CODE} (?P<indented>)
        | {_MARGIN} (?:
              (?! (?!export)[A-Za-z] ) (?:{_MARKED})
            | .++ (?:
                  {_TABLE_ROWS} (?P<table>)
                | {_PARAGRAPH_LINES}
                  (?: \n{_MARGIN}(?P<line>{_UNDERLINE}) (?P<underlined>) | (?P<paragraph>) )
              )
        ) )""",
    _FLAGS,
).match
quoted_lines = re.compile(_QUOTED_LINES, _FLAGS)
lazy_lines = re.compile(rf"(?:{_LAZY_LINE})++", _FLAGS).match
QUOTE_MARK = re.compile(rf"^{_MARGIN}>[ ]?", _FLAGS)
has_fence = re.compile(rf"^[ \t]*+{_OPENING_FENCE}", _FLAGS).search


@lru_cache(32)
def indented_lines(columns: int) -> re.Pattern[str]:
    return re.compile(rf"(?: {_BREAKS}{_indent(columns)}{_FILLED} )*+", _FLAGS)


# `---` may also be a rule. Front matter starts with a key, or else has no blank line.
_FIRST_KEY = r"(?: \#.*\n (?:[ \t]*\n)* )* [ \t]*[^\s\#][^:\n]*:(?!\S)"  # after any comments
_YAML = rf"---[ \t]*\n (?= {_FIRST_KEY} | (?:{_FILLED}\n)*?--- ) (?:.*\n)*? (?:---|\.\.\.)"
_TOML = r"\+\+\+[ \t]*\n (?:.*\n)*? \+\+\+"
front_matter = re.compile(rf"{_BREAKS}?+ (?:{_YAML}|{_TOML}) {_END}", _FLAGS).match
