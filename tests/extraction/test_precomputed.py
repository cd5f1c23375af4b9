import json

import pytest

from gist import GistError
from gist.extraction.precomputed import read_extractions
from gist.taxonomy.partial import Relation

ENTRY = {"paper": "p1", "edges": [{"parent": None, "child": "Box kites", "quote": "Box kites fly"}]}
LINE = json.dumps(ENTRY)


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        f"\ufeff\r\n{LINE}\r\n\r\n",
        json.dumps([ENTRY], indent=2),
        LINE.replace('"Box kites"', '" Box\\u00a0kites\\u0000"'),
        LINE.replace("null", '""'),
    ],
)
def test_encoding_and_whitespace_variants_parse_equally(tmp_path, text):
    (path := tmp_path / "extractions.jsonl").write_bytes(text.encode())
    assert read_extractions(path) == ({"p1": [Relation(None, "Box kites", "Box kites fly")]}, [])


def test_invalid_line_is_reported_and_valid_lines_are_parsed(tmp_path):
    (path := tmp_path / "extractions.jsonl").write_text("\n".join([LINE.replace('"Box kites"', '" "'), LINE]))
    relations, (message,) = read_extractions(path)
    assert len(relations["p1"]) == 1
    assert message.startswith("extractions.jsonl, line 1: edges.0.child")


def test_excessive_nesting_raises_error(tmp_path):
    (path := tmp_path / "extractions.json").write_text("[" * 100_000)
    with pytest.raises(GistError, match="not valid JSON: recursion limit"):
        read_extractions(path)
