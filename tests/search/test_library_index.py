import json

import pytest

from gist import Project


def test_updated_paper_matches_only_its_new_terms(tmp_path):
    def import_rows(*rows):
        path = tmp_path / "papers.jsonl"
        path.write_text("\n".join(json.dumps(row | {"date": "2020-01-01"}) for row in rows))
        project.library.add(path)

    def search_ids(query):
        hits = project.search.find(query, method="bm25").hits
        assert hits == Project(project.database.path).search.find(query, method="bm25").hits
        return [hit.id for hit in hits]

    project = Project(tmp_path / "gist.duckdb")
    assert search_ids("owl") == []
    import_rows(
        {"id": "2001.00001v1", "title": "Night hunters", "abstract": "Owls."}, {"id": "b", "title": "Bats"}
    )
    assert search_ids("owl") == ["2001.00001"]
    import_rows(
        {"id": "2001.00001v2", "title": "Night hunters", "abstract": "Foxes."}, {"id": "c", "title": "An owl"}
    )
    assert (search_ids("owl"), search_ids("fox"), search_ids("bat")) == (["c"], ["2001.00001"], ["b"])


@pytest.mark.parametrize("small_segment_size", [0, 100])
def test_incrementally_indexed_library_ranks_like_single_import(
    project, tmp_path, monkeypatch, small_segment_size
):
    expected = project.search.find("camera traps for deer", method="bm25", limit=100)
    monkeypatch.setattr("gist.project.repositories.library_index.SEGMENT_SIZE", 16)
    monkeypatch.setattr("gist.project.repositories.library_index._MIN_SEGMENT_SIZE", small_segment_size)
    incremental, path = Project(tmp_path / "grown.duckdb"), tmp_path / "part.jsonl"
    rows = [
        json.dumps({"id": p.id, "title": p.title, "abstract": p.abstract, "date": str(p.date)})
        for p in project.library.papers()
    ]
    for batch in (rows[::2], rows[1::2]):
        path.write_text("\n".join(batch))
        incremental.library.add(path)
        results = incremental.search.find("camera traps for deer", method="bm25", limit=100)
    assert [(hit.id, hit.score) for hit in results.hits] == [(hit.id, hit.score) for hit in expected.hits]
