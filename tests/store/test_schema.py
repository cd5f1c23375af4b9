import re
from pathlib import Path

import duckdb
import pytest

from gist import Project
from gist.programme.model import Shape, Submission
from storage.rows import insert_rows

MANUAL = (Path(__file__).parents[2] / "docs" / "store.md").read_text(encoding="utf-8")


def execute_sql(project, statement):
    with duckdb.connect(project.database.path) as connection:
        return connection.execute(statement).fetchall()


def test_documented_query_lists_edges_of_current_step(project, topic):
    (query,) = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    taxonomy = topic.snapshot().taxonomy
    expected = [
        (taxonomy.label(e.parent), taxonomy.label(e.child), e.origin, e.support) for e in taxonomy.edges
    ]
    assert len(expected) > 5
    assert sorted(execute_sql(project, query)) == sorted(expected)


def test_every_table_is_documented_and_has_no_json_column(fresh_project):
    columns = execute_sql(
        fresh_project, "SELECT table_name, data_type FROM duckdb_columns() WHERE NOT internal"
    )
    assert {table for table, _ in columns if f"`{table}`" not in MANUAL} == set()
    assert "JSON" not in {data_type for _, data_type in columns}


@pytest.mark.parametrize("row", [{"name": "x"}, {"name": "x", "value": 1, "extra": 2}])
def test_insert_rejects_missing_or_unknown_column(fresh_project, row):
    with pytest.raises(ValueError, match="missing or unknown"), fresh_project.database.write() as cursor:
        insert_rows(cursor, "revisions", [row])


@pytest.mark.parametrize("column", ["analyzer_version", "format_version"])
def test_search_rebuilds_indexes_of_another_version(project, topic, column):
    def find_papers():
        search = Project(project.database.path).search
        return [[hit.id for hit in search.find("camera traps", scope).hits] for scope in (None, topic.name)]

    expected = find_papers()
    execute_sql(project, f"UPDATE term_segments SET {column} = 0, postings = 'unreadable'")
    assert all(expected)
    assert find_papers() == expected
    assert execute_sql(project, f"SELECT {column} > 0 FROM term_segments") == [(True,)]


def test_step_ignores_box_model_of_another_version(project, topic):
    topic.rewind(2)
    execute_sql(project, "UPDATE step_models SET format_version = 0, safetensors = 'unreadable'")
    assert Project(project.database.path).topic(topic.name).advance().number == 3


def test_session_limit_above_integer_range_is_clamped(fresh_project):
    papers = [Submission(f"p{number}", f"Owls {number}") for number in range(4)]
    programme = fresh_project.programmes.create("Forum", papers, Shape(count=2, min_size=2, max_size=2))
    programme.set_limits(1, 10**12)
    assert programme.get_current_version().programme.max_size == 2**31 - 1
