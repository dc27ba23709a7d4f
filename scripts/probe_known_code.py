"""Add the methods of a release of `transformers` to src/isotok/transformers/known.json.

It prints each method that is new. Keep its digest only after you have compared the method with
the shortcuts in src/isotok/transformers, and run tests/drop_in on that release.
"""

import argparse
import ast
import json
from pathlib import Path

from isotok.transformers.known import FILE, digest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="its version")
    parser.add_argument("folder", type=Path, help="that of the package `transformers`")
    parser.add_argument("--leave-out", nargs="+", default=[], help="methods that act otherwise")
    arguments = parser.parse_args()
    known = json.loads(FILE.read_bytes())
    for path in arguments.folder.glob("tokenization_utils_*.py"):
        classes = (node for node in ast.parse(path.read_bytes()).body if type(node) is ast.ClassDef)
        methods = {
            f"{kind.name}.{node.name}": node
            for kind in classes
            for node in kind.body
            if type(node) is ast.FunctionDef
        }
        for name in known.keys() & methods.keys() - {*arguments.leave_out}:
            if (found := digest(methods[name])) not in known[name]:
                known[name][found] = arguments.release
                print(arguments.release, name)
    FILE.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
