from gist.placement.matching import partition_suggestions
from gist.placement.values import Suggestion, Term
from gist.taxonomy.model import Taxonomy


def test_partition_separates_existing_terms_and_drops_duplicate_and_parentless_ones():
    taxonomy = Taxonomy.create_empty("Birds")
    suggestions = [Suggestion(Term(label), ("a parent",)) for label in ("bird", "Owls", "owl", "Gulls")]
    existing_ids, new = partition_suggestions([*suggestions, Suggestion(Term("Larks"), ())], taxonomy)
    assert existing_ids == {"bird": taxonomy.root}
    assert [suggestion.term.label for suggestion in new] == ["Owls", "Gulls"]
