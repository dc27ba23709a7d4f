"""Imports run one way: up the table of modules in docs/architecture.md."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from support.data import ROOT

PACKAGE = ROOT / "src" / "isotok"
PARTS = sorted({path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")})
ENTRANCES = ("__init__.py", "__main__.py")
ENDS = ((), ("__init__",))
NOT_OURS = {
    "_kernel",
    "_csv",
    "_asdict",
    "_replace",
    "_fields",
    "_getframe",
    "_exit",
}  # modules, and documented names
NOT_OURS |= {"_pat_str", "_mergeable_ranks", "_special_tokens", "_core_bpe"}  # of tiktoken
REFERENCE_LIBRARIES = {"tokenizers", "transformers"}


def documented_rows():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("| in `src/isotok` |")[2].partition("\n\n")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)`", cell)}


def imports(tree):
    """The dotted names that it imports: inside functions, and for annotations, too."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names):
                yield from (f"{module}.{alias.name}" for alias in names)


@pytest.fixture(scope="module")
def trees():
    return {
        path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
    }


@pytest.fixture(scope="module")
def imported(trees):
    """Pairs of a file and the parts of a name that it imports."""
    return [(path, name.split(".")) for path, tree in trees.items() for name in imports(tree)]


def test_no_files_import_each_other_in_a_cycle(trees, imported):
    files = {path.with_suffix("").parts: path for path in trees}
    needs = {path: set() for path in trees}
    for path, (package, *name) in imported:
        candidates = ((*name[:size], *end) for size in range(len(name), -1, -1) for end in ENDS)
        if package == "isotok" and name[:1] != ["_kernel"]:
            needs[path].add(next(files[parts] for parts in candidates if parts in files))
    assert needs[Path("hints.py")] > {Path("importing.py"), Path("engine.py")}
    TopologicalSorter(needs).prepare()  # raises, and names the cycle


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in NOT_OURS


def defined_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                yield name
            case ast.Attribute(_, name, ast.Store()):
                yield name


def test_no_module_reads_the_private_members_of_another(trees, imported):
    found = [f"{path}: {name[-1]}" for path, name in imported if is_private(name[-1])]
    for path, tree in trees.items():
        used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        if path.parts[0] != "transformers":  # its shortcuts stand on that one's insides
            found += [f"{path}: {name}" for name in used - {*defined_in(tree)} if is_private(name)]
    assert found == []


def test_late_imports_hold_the_lock(trees):
    def unlocked(node, in_function):
        match node:
            case ast.With([ast.withitem(ast.Name("import_lock"))]):
                return
            case ast.ImportFrom(module) if in_function and module.startswith("isotok"):
                yield node.lineno
        for child in ast.iter_child_nodes(node):
            yield from unlocked(child, in_function or isinstance(node, ast.FunctionDef))

    library = {path: tree for path, tree in trees.items() if path.parts[0] != "cli"}
    found = [f"{path}:{line}" for path, tree in library.items() for line in unlocked(tree, False)]
    assert found == [], "put these inside `with import_lock:`, of isotok.importing"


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


def test_only_the_stand_ins_and_the_reference_port_import_the_reference(imported):
    users = {path for path, name in imported if name[0] in REFERENCE_LIBRARIES}
    outside = {path.as_posix() for path in users if path.parts[0] not in REFERENCE_LIBRARIES}
    assert outside == {"parity/ports/reference_library.py"}
