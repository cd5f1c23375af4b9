import pytest

from gist.text.phrases import split_word_runs


@pytest.mark.parametrize("verb", ["addresses", "applies", "identifies", "improves", "improving"])
def test_present_forms_of_common_verbs_end_a_run(verb):
    runs = split_word_runs(f"Kelp farming {verb} augmented reality")
    assert [words for words, _ in runs] == [("Kelp", "farming"), ("augmented", "reality")]
