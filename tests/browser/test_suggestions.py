"""The suggested synonyms and regroupings on the Review page."""

from playwright.sync_api import expect

from gist.project.demo import SAMPLE_TOPIC


def test_suggestion_is_accepted_undone_and_dismissed(tab, project):
    topic, headline = project.topic(SAMPLE_TOPIC), tab.main.locator(".gist-headline")
    first, *others = topic.review.list_suggestions()
    tab.open("review").select_tab("Synonyms and groups")
    expect(headline).to_have_text(first.summary)
    tab.click("Accept")
    assert topic.snapshot().taxonomy.find_concept_id(first.candidate.concept.label)
    expect(headline.filter(has_text=first.summary)).to_have_count(0)
    tab.click("Undo")
    expect(headline).to_have_text(first.summary)
    tab.click("Dismiss")
    expect(headline.filter(has_text=first.summary)).to_have_count(0)
    assert topic.review.list_suggestions() == others
