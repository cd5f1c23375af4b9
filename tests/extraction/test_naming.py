import datetime

import pytest

from gist.corpus.paper import Paper
from gist.extraction.local.naming import build_name_words, format_name
from gist.extraction.local.passage import Passage
from gist.extraction.local.phrases import PhraseKind, find_phrases


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("mitigate bias", "Bias mitigation"),
        ("mitigate biases", "Bias mitigation"),
        ("reduce errors", "Error reduction"),
        ("detect anomalies", "Anomaly detection"),
        ("compress caches", "Cache compression"),
        ("compress matrices", "Matrix compression"),
        ("generate hypotheses", "Hypothesis generation"),
        ("generate movies", "Movie generation"),
        ("classify series", "Series classification"),
        ("predict dynamics", "Dynamics prediction"),
        ("detect news", "News detection"),
        ("construct atlas", "Atlas construction"),
        ("detect cyberattacks", "Cyberattack detection"),
    ],
)
def test_verb_phrase_is_named_with_singular_of_its_object(action, expected):
    paper = Paper("p", "A Study", datetime.date(2024, 1, 1), related_work=f"Several studies try to {action}.")
    passage = Passage("Water Purification", paper)
    (phrase,) = (phrase for phrase in find_phrases(passage) if phrase.kind == PhraseKind.VERB)
    assert format_name(passage, build_name_words(passage, phrase)) == expected
