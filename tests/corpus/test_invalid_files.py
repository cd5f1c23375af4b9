import gzip
import random
import re
import sys
import zlib

import pytest

from benchmarks.bad_files import iter_invalid_files, make_zip, run_limited_import, write_file
from gist.corpus import limits
from gist.corpus.files import read_paths
from gist.corpus.values import ImportIssue, Record
from gist.progress import ignore_progress
from gist.project.importing import import_records
from gist.project.project import Project
from tests.corpus import sample_files
from tests.corpus.sample_files import ROW, TITLE, read_file, to_json_lines

VALID_JSONL = to_json_lines(ROW)
FILES = sample_files.build_files()
FUZZ_TOKENS = [
    *(bytes([code]) for code in b"\0\r\n\t \"'\\{}[]()<>&#@*,;:=-$%/.0\xff"),
    *(b"null", b"[]", b"{}", b"1e999", b"-1", b"9" * 30, b"\\ud800", b"\xc2\xb2", b"\xe2\x80\xa8", b"\\emph"),
    *(
        b"\n## ",
        b"\n---\n",
        b"<p>",
        b"<li>",
        b"<math>",
        b"</div>",
        b"<head>",
        b"\nER  - \n",
        b"\nDA  - ",
        b"&#0;",
    ),
]
FUZZ_VALUES = [
    None,
    True,
    -1,
    1e999,
    10**30,
    "",
    "\ud800",
    "\0",
    "x" * 2_000,
    [],
    [[]],
    [None],
    [1, "a"],
    {},
    [{}],
]
FUZZ_VALUES += [
    {"date-parts": [[None]]},
    [{"created": 1}],
    [{"heading": [], "text": {}}],
    {"DOI": []},
    [["a"]],
]


def set_encrypted_flag(archive):
    offset = archive.index(b"PK\x01\x02") + 8
    return archive[:offset] + b"\x01" + archive[offset + 1 :]


def test_import_reports_each_invalid_file_and_adds_valid_ones(tmp_path):
    invalid_files = {f"empty{name[5:]}": (b"", "is empty") for name in FILES if name.startswith("walls")} | {
        "locked.pdf": (sample_files.build_encrypted_pdf(), "encrypted"),
        "locked.zip": (set_encrypted_flag(make_zip({"a.jsonl": VALID_JSONL})), "encrypted"),
        "locked.xlsx": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        "cut.pdf": (sample_files.build_paper_pdf()[:200], "damaged"),
        "cut.zip": (make_zip({"a.jsonl": VALID_JSONL})[:-30], "damaged"),
        "cut.jsonl.gz": (gzip.compress(VALID_JSONL)[:40], "damaged"),
        "cut.xlsx": (FILES["walls.xlsx"][:-99], "damaged"),
        "cut.xml": (FILES["walls.tei.xml"][:-99], "not well-formed"),
        "cut.json": (FILES["walls.json"][:-9], "not valid JSON"),
        "scan.pdf": (sample_files.build_pdf([]), "OCR"),
        "page.pdf": (FILES["walls.html"], "not a PDF"),
        "login.html": (b"<h1>Sign in</h1><p>Your session has ended.</p>", "none of a paper's sections"),
        "wide.ris": (sample_files.RIS.encode("utf-16"), "not UTF-8"),
        "words.bib": (b"No entry here.", "no papers"),
        "other.xml": (b"<svg/>", "reads TEI and Atom"),
    }
    (directory := tmp_path / "papers").mkdir()
    for name, (data, _) in invalid_files.items():
        (directory / name).write_bytes(data)
    (directory / "mixed.zip").write_bytes(
        make_zip({"a.pdf": b"x", "b.jsonl": VALID_JSONL, "__MACOSX/._b.jsonl": b"x"})
    )
    invalid_files["mixed.zip"] = (b"", "a.pdf: The file is not a PDF")
    report = Project(tmp_path / "gist.duckdb").library.add(directory)
    assert (report.added, len(report.skipped)) == (1, len(invalid_files))
    for name, (_, cause) in invalid_files.items():
        assert any(str(n).startswith(str(directory / name)) and cause in str(n) for n in report.skipped), name


@pytest.mark.skipif(sys.platform != "linux", reason="resource limits require Linux")
def test_oversized_files_are_rejected_within_memory_and_time_limits(tmp_path):
    (directory := tmp_path / "papers").mkdir()
    (directory / "zz.jsonl").write_bytes(VALID_JSONL)
    causes = {}
    for name, content, causes[name] in iter_invalid_files():
        write_file(directory / name, content)
    process = run_limited_import(directory, tmp_path / "gist.duckdb")
    assert process.stdout.startswith("Added 1 paper "), process.stderr[-999:]
    assert not [name for name, cause in causes.items() if not re.search(f"/{name}.*{cause}", process.stderr)]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit requires Linux")
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_PDF_MEMORY_BYTES", 60 * limits.MB, "60 MB"), ("PDF_TIMEOUT_SECONDS", 0.001, "seconds")],
)
def test_pdf_bomb_is_stopped_by_resource_limits(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    [issue] = read_file("a.pdf", sample_files.build_pdf([], zlib.compress(b"(a) Tj " * 10 * limits.MB, 1)))
    assert cause in issue.reason


def test_archive_over_file_count_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_FILES", 2)
    [issue] = read_file("a.zip", make_zip({f"{number}.jsonl": VALID_JSONL for number in range(3)}))
    assert "3 files, and the limit is 2" in issue.reason


def test_xml_external_entities_are_not_resolved(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Secret")
    doctype = f'<!DOCTYPE TEI [<!ENTITY s SYSTEM "{secret.as_uri()}">]><TEI '
    [record] = read_file("a.xml", sample_files.TEI.replace("<TEI ", doctype).replace(TITLE, "&s;Walls"))
    assert record.title == "Walls"


def test_file_deleted_during_import_does_not_affect_other_files(tmp_path):
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_bytes(VALID_JSONL)
    record, issue = read_paths([tmp_path], lambda *_: (tmp_path / "b.jsonl").unlink(missing_ok=True))
    assert (record.title, issue.file) == (TITLE, str(tmp_path / "b.jsonl"))
    assert "no such file" in next(read_paths([tmp_path / "b.jsonl"], ignore_progress)).reason


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 5, 60])
        copy = data[(offset := rng.randrange(len(data) + 1)) : offset + 80]
        data = data[:start] + rng.choice([b"", copy, *rng.choices(FUZZ_TOKENS, k=4)]) + data[end:]
    return data


def read_fuzzed_files(rng, round_count):
    files = FILES | {
        "a.zip": make_zip({"a.jsonl": VALID_JSONL, "b.zip": make_zip({"c.ris": FILES["walls.ris"]})})
    }
    for name, data in (files | {"a.jsonl.gz": gzip.compress(VALID_JSONL, mtime=0)}).items():
        for _ in range(round_count // 5 if name.endswith(".xlsx") else round_count):
            yield from read_file(name, mutate_bytes(data, rng))
    keys = [
        *ROW,
        *sample_files.KAGGLE,
        "year",
        "month",
        "url",
        "doi",
        "issued",
        "externalIds",
        "sections",
        "text",
    ]
    for _ in range(5 * round_count):
        changes = {key: rng.choice(FUZZ_VALUES) for key in rng.sample(keys, 2)}
        yield from read_file("a.json", to_json_lines(rng.choice([ROW, sample_files.KAGGLE]) | changes))


def test_fuzzed_files_yield_storable_records_or_issues(tmp_path):
    items = list(read_fuzzed_files(random.Random(0), round_count=60))
    assert min(sum(isinstance(item, kind) for item in items) for kind in (Record, ImportIssue)) > 200
    project = Project(tmp_path / "gist.duckdb")
    report = import_records(project.database, items)
    assert report.imported_count + len(report.skipped) == len(items)
    assert len({paper.id for paper in project.library.papers() if paper.title}) == report.added
