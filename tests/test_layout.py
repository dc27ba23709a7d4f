"""Imports run one way: up the table of modules in docs/architecture.md."""

import ast
import re

import pytest
from support.data import ROOT

PACKAGE = ROOT / "src" / "isotok"
PARTS = sorted({path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")})
ENTRANCES = ("__init__.py", "__main__.py")
REFERENCE_LIBRARIES = {"tokenizers", "transformers"}


def documented_rows():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("| in `src/isotok` |")[2].partition("\n\n")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)`", cell)}


def imports(node):
    """The dotted names that running `node` can import, inside functions too."""
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names):
            yield from (f"{module}.{alias.name}" for alias in names)
        case ast.If(ast.Name("TYPE_CHECKING")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from imports(child)


@pytest.fixture(scope="module")
def imported():
    """Pairs of a file and the parts of a name that it imports."""
    return [
        (path.relative_to(PACKAGE), name.split("."))
        for path in PACKAGE.rglob("*.py")
        for name in imports(ast.parse(path.read_bytes()))
    ]


def test_the_table_lists_every_module():
    modules = {part.removesuffix(".py") for part in PARTS if part not in ENTRANCES}
    assert documented_rows().keys() == modules | {"_kernel"}


def test_a_module_imports_only_those_above_it(imported):
    rows = documented_rows()
    against_the_order = [
        f"{path} imports {'.'.join(name)}"
        for path, name in imported
        if name[0] == "isotok" and str(path) not in ENTRANCES
        if (own := path.parts[0].removesuffix(".py")) != name[1] and rows[name[1]] >= rows[own]
    ]
    assert against_the_order == []


def test_only_the_adapter_and_the_reference_port_import_the_reference(imported):
    users = {path.as_posix() for path, name in imported if name[0] in REFERENCE_LIBRARIES}
    assert users == {"transformers.py", "parity/ports/reference_library.py"}
