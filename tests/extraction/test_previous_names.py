from gist.extraction.reader import LocalExtractor


def test_extractions_saved_under_previous_name_are_not_repeated_or_charged(fresh_project, monkeypatch):
    topic = fresh_project.create_topic("Wildlife Monitoring", {"steps": 3})
    with monkeypatch.context() as patch:
        patch.setattr(LocalExtractor, "name", "local-4")
        first_step = topic.advance()
    ledger = topic.ledger()
    previous_ids = {entry.paper for entry in topic.snapshot().papers if entry.extractor}

    topic.rewind(0)
    repeated_step = topic.advance()
    assert repeated_step.extracted_paper_count == first_step.extracted_paper_count > 0
    assert topic.ledger() == ledger

    topic.advance()
    entries = [entry for entry in topic.snapshot().papers if entry.extractor]
    assert {entry.extractor for entry in entries} == {"local-4", LocalExtractor.name}
    assert {entry.paper for entry in entries if entry.extractor == "local-4"} == previous_ids
    assert sorted(entry.subject for entry in topic.ledger()) == sorted(entry.paper for entry in entries)
