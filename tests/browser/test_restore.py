"""The dashboard follows a store that another process restores."""

from playwright.sync_api import expect

from gist.project.demo import SAMPLE_TOPIC


def test_dashboard_shows_restored_store(tab, project, tmp_path):
    review = project.topic(SAMPLE_TOPIC).review
    backup_path = project.backup(tmp_path / "backup.duckdb")
    review.add("Zeppelins", "root")
    expect(tab.open().navigate_to("Taxonomy").main).to_contain_text("Zeppelins")
    project.restore(backup_path)
    review.add("Dirigibles", "root")
    expect(tab.navigate_to("Review").navigate_to("Taxonomy").main).to_contain_text("Dirigibles")
    expect(tab.main).not_to_contain_text("Zeppelins")
