"""The part of the facade rule that import-linter cannot check: attribute access."""

import ast
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STORE_ATTRIBUTES = {"database", "store", "ledger_repository", "vectors", "repositories"}


def find_store_accesses(source):
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)]
    return [ast.unparse(node) for node in nodes if node.attr in STORE_ATTRIBUTES]


def test_pages_and_commands_do_not_access_store_attributes():
    assert find_store_accesses("view.project.database.path") == ["view.project.database"]
    paths = [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("gist/cli/*.py")]
    accesses = {path.name: find_store_accesses(path.read_text(encoding="utf-8")) for path in paths}
    assert {name: expressions for name, expressions in accesses.items() if expressions} == {}
