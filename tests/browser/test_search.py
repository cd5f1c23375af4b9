import io
import json

from playwright.sync_api import expect

MARKUP_TITLE = "![x](http://images.invalid/x.png) <img src=//images.invalid/y.png> Quokkas"


def test_search_page_matches_api_results_and_finds_new_paper(tab, project):
    (topic,) = project.list_topics()
    taxonomy = topic.snapshot().taxonomy
    label = taxonomy.label(taxonomy.children[taxonomy.root][0])
    titles = tab.main.locator(".gist-rows b")

    tab.open("search").fill("Query", label).press("Enter")
    expect(titles).to_have_text([hit.title for hit in project.search.find(label, topic).hits])
    tab.click(label)
    concept_results = project.search.find(label, topic, concept=label)
    expect(titles).to_have_text([hit.title for hit in concept_results.hits])
    tab.run_and_wait(tab.main.get_by_text("Compare with flat search").click)
    flat_results = project.search.find(label, topic, concept=label, routed=False)
    expect(titles).to_have_text([hit.title for hit in concept_results.hits + flat_results.hits])

    paper = {"id": "2401.00001", "title": MARKUP_TITLE, "date": "2024-01-01"}
    project.library.add([("new.jsonl", io.BytesIO(json.dumps(paper).encode()))])
    tab.open("search", q="quokka", scope="library", method="bm25")
    expect(titles).to_have_text([project.library.get_papers([paper["id"]])[0].title])
    expect(tab.main.locator(".gist-rows a")).to_have_attribute("href", "https://arxiv.org/abs/2401.00001")
    tab.fill("Query", "?!").press("Enter")
    expect(tab.main).to_contain_text("The query has no words")
