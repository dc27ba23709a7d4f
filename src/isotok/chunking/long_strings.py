"""The strings and comments that may span lines, in which indentation says nothing.

One table serves all languages, so each entry asks for enough context not to misread another's code.
Each either succeeds or gives up soon, so that the time is linear also where one is never closed.
"""


def _until(end: str) -> str:
    return rf"[\s\S]*? (?: {end} | \Z )"


def _unless_reopened(start: str, end: str) -> str:
    return rf"(?: (?!{start}) [\s\S] )*? {end}"


def _bracketed(start: str, end: str) -> str:
    plain = rf"[^\{start}\{end}]*+"
    return rf"\{start} {plain} (?: \{start}{plain}\{end} {plain} )*+ \{end}"


def _triple(quote: str) -> str:
    plain = rf"[^{quote}\\]*+"
    other = rf"(?: \\[\s\S] | {quote}(?!{quote}{{2}}) )"
    return rf"{quote}{{3}} {plain} (?:{other}{plain})*+ {quote}{{0,3}}"


def _inside(quote: str, also_not: str = "") -> str:
    plain = rf"[^{quote}\\{also_not}]*+"
    return rf"{plain} (?: \\[\s\S] {plain} )*+"


# A stray quote, as in a pattern, would be closed by one that opens a string. So the first must be
# where a value starts, and the second where one ends.
_STARTS_VALUE = r"[\s=(,\[{:.>&]"
_ENDS_VALUE = r"(?=[\s;,.)\]}|+?>]|\Z)"
_NO_LIFETIME_OR_SYMBOL = r"(?! \w+[,>:;)] | static\b | \( )"
_IN_ONE_LINE = r"\n"
# In Lisp and in Markdown, a backtick may also stand where a value starts.
_OPENS_TEMPLATE = r"""(?: (?<=[\w=(\[{,+>)]`) | (?<=[=,:+>?|&nd][ ]`) | (?<=\s\s`)(?![(`]) )"""
_SUBSTITUTION = r"\$\{ (?: [^`{}]++ | `[^`]*+` | \{[^`{}]*+\} ){0,50}+ \}"
_TEMPLATE = rf"(?: [^`$\\]++ | \\`(?![\n)]|,$) | {_SUBSTITUTION} | [$\\] )*+ `(?![\w(])"

_TABLE = {
    "Python, Java, Kotlin, Swift, C#, Julia, TOML": f"""{_triple('"')} | {_triple("'")}""",
    "C++": r'" (?<=R") (?P<delimiter>[^\s()\\"]{0,16}) \( ' + _until(r'\)(?P=delimiter)"'),
    "Rust, with hashes": r'(?P<hashes>\#(?<=r\#)\#{0,9}) "' + _until('"(?P=hashes)'),
    "PowerShell": r"""(?P<quote>["'])(?<=@.)[ ]?\n """
    + _unless_reopened("@(?P=quote)", r"\n(?P=quote)@"),
    "C#": r""" " (?: (?<=@") | (?<=@\$") ) (?: [^"]++ | "" )*+ " """ + _ENDS_VALUE,
    "no string, but a lifetime of Rust or a digit of C++": r"' (?<=[&<\d]') \w++ (?=[\s,>:;)])",
    "any, in one line": " | ".join(f"{q} {_inside(q, _IN_ONE_LINE)} {q}" for q in "\"'"),
    "Rust, shell, PHP, Ruby, Lisp": rf"""" (?: (?<={_STARTS_VALUE}") | (?<=[rbc]") )
        {_inside('"')} " {_ENDS_VALUE}""",
    "shell, PHP, Ruby, SQL": rf"""' (?: (?<={_STARTS_VALUE}') | (?<==\$') )
        {_NO_LIFETIME_OR_SYMBOL} {_inside("'")} ' {_ENDS_VALUE}""",
    "any, never closed": " | ".join(f"{q} {_inside(q, _IN_ONE_LINE)}" for q in "\"'"),
    "JavaScript, Go": rf"` {_OPENS_TEMPLATE} {_TEMPLATE} | `[^`\n]*`?",
    "comment of C": r"""/\* (?<![\w*.})"'\\/]/\*)""" + _until(r"\*/"),
    "comment of XML": "<!--" + _unless_reopened("<!--", "-->"),
    "comment of Julia": r"\#=(?=\s)" + _unless_reopened(r"\#=", r"=\#"),
    "comment of PowerShell": r"<\#" + _unless_reopened(r"<\#", r"\#>"),
    "comment to the end of the line": r"\# (?<![\w$.{]\#) (?![ ]*define) .* | // (?<!://) .*",
    "here document": r"""<<[-~]?[ ]*+["'\\]? (?P<word>[A-Za-z_][\w-]{1,30}+|[A-Z]\b) .{0,200}+
        (?:\n.*+){0,200}? \n[ \t]*(?P=word) (?=[) ]*$)""",
    "here document of PHP": r"""<<<[ ]?["']? (?P<mark>\w{1,30}+) ["']?[ ]?
        (?:\n.*+){0,200}? \n[ \t]*(?P=mark)\b""",
    "Lua": r"\[ (?P<level>={0,9}) \[ (?: (?<=--\[\[) | [^\[\]\n]*+ \n )"
    + _unless_reopened(r"\[(?P=level)\[", r"\](?P=level)\]"),
    "Ruby": rf"""% (?<=[\s=(]%) [qQwWir]?
        (?: {_bracketed(*"{}")} | (?<!%) (?: {_bracketed(*"()")} | {_bracketed(*"[]")} ) )""",
    "continued line": r"\\[ ]?\n",
}
_ORDINARY = r"""[^\n"'`/\#<\\\[%]*+"""
_QUOTED = " | ".join(_TABLE.values())
_RUBY_OR_PERL_COMMENT = r"^=(?:begin|pod|head1)\b" + _until(r"\n=(?:end|cut)\b")

# From the first character of a line to the end of the line in which all that it opens is closed.
REST_OF_STATEMENT = (
    f"(?:{_RUBY_OR_PERL_COMMENT})? {_ORDINARY} (?: $ | (?: (?: {_QUOTED} | . ) {_ORDINARY} )* )"
)
