"""The structure that a file's name stands for."""

import os

STRUCTURES = ("text", "markdown", "rst", "code", "html", "notebook")
CONVERTED = ("html", "notebook")  # to Markdown

_MARKDOWN = "md markdown mdown mkd mdx qmd rmd"
_CODE = """
    py pyi pyw pyx pxd c h cc cpp cxx hh hpp hxx cu cuh m mm cs java kt kts scala groovy gradle go
    rs swift zig d nim dart js jsx mjs cjs ts tsx mts cts vue svelte css scss less rb rake php pl pm
    lua r jl ex exs erl hrl hs ml mli fs clj cljs el lisp scm rkt f90 pas vb sol v sv vhd asm s tcl
    sh bash zsh fish ps1 bat sql proto graphql tf nix cmake mk bzl json yaml yml toml xml
"""
_SUFFIXES = {
    "markdown": _MARKDOWN,
    "rst": "rst rest",
    "code": _CODE,
    "html": "html htm xhtml",
    "notebook": "ipynb",
}
_BY_SUFFIX = {suffix: name for name, some in _SUFFIXES.items() for suffix in some.split()}
_CODE_NAMES = {"makefile", "dockerfile", "cmakelists.txt", "gemfile", "rakefile", "jenkinsfile"}


def structure_of(path: str) -> str:
    name = os.path.basename(path).lower()
    for compression in ".gz", ".zst", ".zstd":
        name = name.removesuffix(compression)
    if name.endswith(".rst.txt"):  # as Sphinx publishes its sources
        return "rst"
    return "code" if name in _CODE_NAMES else _BY_SUFFIX.get(os.path.splitext(name)[1][1:], "text")
