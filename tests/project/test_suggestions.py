"""Suggested synonyms and regroupings on the sample, through the facade and the command line."""

import json

import pytest

from gist import GistError, Project
from tests.integration.test_abstracts import TOPIC, build_taxonomy, run_topic


def find_first(topic, kind):
    return next(suggestion for suggestion in topic.review.list_suggestions() if suggestion.kind == kind)


def list_labels(topic):
    return [suggestion.candidate.concept.label for suggestion in topic.review.list_suggestions()]


def test_accepted_synonym_is_one_decision_and_holds_in_the_next_step(topic):
    topic.rewind(6)
    suggestion = find_first(topic, "synonym")
    label = suggestion.candidate.concept.label
    topic.review.accept_suggestion(label)
    assert label not in list_labels(topic)
    topic.review.undo()
    assert find_first(topic, "synonym") == suggestion
    topic.review.accept_suggestion(label)
    topic.advance()
    assert topic.snapshot().taxonomy.find_concept_id(label) == suggestion.target
    assert label not in list_labels(topic)


def test_regrouping_omits_a_retired_member_and_is_undone_as_one(tmp_path):
    tasks = ("Image classification", "Object detection", "Question answering", "Machine translation")
    others = ("Transformers", "Convolutional networks", "Benchmarks", "Datasets", "Robustness", "Privacy")
    topic = run_topic(tmp_path, build_taxonomy(dict.fromkeys((*tasks, *others), TOPIC)))
    candidate = find_first(topic, "regrouping").candidate
    topic.review.retire(candidate.members[0])
    previous = topic.snapshot().taxonomy
    topic.review.accept_suggestion(candidate.concept.id)
    tree = topic.snapshot().taxonomy
    assert set(tree.children[candidate.concept.id]) == set(candidate.members[1:])
    assert tree.parents[candidate.concept.id] == [candidate.parent]
    topic.review.undo()
    assert topic.snapshot().taxonomy.links.keys() == previous.links.keys()


def test_synonym_and_its_dismissal_follow_a_merge(topic):
    suggestion, tree = find_first(topic, "synonym"), topic.snapshot().taxonomy
    label, excluded = suggestion.candidate.concept.label, {suggestion.target, tree.root}
    other = next(id for id in tree.children[tree.root] if id not in excluded and not tree.children[id])
    dismissal = topic.review.dismiss_suggestion(label)
    topic.review.merge(suggestion.target, other)
    assert label not in list_labels(topic)
    topic.review.undo(dismissal.number)
    assert topic.review.list_suggestions()[list_labels(topic).index(label)].target == other
    topic.review.retire(other)
    with pytest.raises(GistError, match="is not suggested"):
        topic.review.accept_suggestion(label)


def test_command_line_dismissal_holds_in_later_steps(project, topic, gist):
    final_labels = list_labels(topic)
    topic.rewind(6)
    options = ("suggestions", topic.name, "--db", project.path)
    label = next(
        row["name"] for row in json.loads(gist(*options, "--json").stdout) if row["name"] in final_labels
    )
    assert gist(*options, "--dismiss", label).stdout.startswith("Dismissed")
    topic.advance()
    assert label not in list_labels(Project(project.path).topic(topic.name))
    topic.review.undo()
    assert label in gist(*options).stdout
    assert gist(*options, "--accept", label).returncode == 0
    assert label not in list_labels(topic)
