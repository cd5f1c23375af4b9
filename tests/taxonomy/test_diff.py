import pytest

from gist.errors import GistError
from gist.taxonomy.diff import diff_taxonomies
from gist.taxonomy.model import Concept, Edge, Taxonomy
from gist.taxonomy.names import derive_concept_id
from gist.text.keys import make_name_key


def build_taxonomy(edges, **labels):
    links = [link.split(">") for link in edges.split()]
    ids = dict.fromkeys(["root", *(end for link in links for end in link)])
    return Taxonomy.from_concepts(
        [Concept(id, labels.get(id, id)) for id in ids], [Edge(*link, "attested") for link in links]
    )


BEFORE = "root>a root>b a>a1 a>a2"


@pytest.mark.parametrize(
    ("after", "merge_targets", "expected"),
    [
        (BEFORE, {}, []),
        (BEFORE + " a>a3", {}, [("expansion", "a3")]),
        (BEFORE + " b>b1 b>b2", {}, [("specialization", "b1"), ("specialization", "b2")]),
        ("root>a root>b a>g g>a1 g>a2", {}, [("abstraction", "g")]),
        ("root>a root>b a>a1 b>a2", {}, [("move", "a2")]),
        ("root>a root>b a>a1 b>g g>a2", {}, [("abstraction", "g"), ("move", "a2")]),
        ("root>b root>a1 root>a2", {}, [("retirement", "a")]),
        ("root>b b>a1 b>a2", {"a": "b"}, [("merge", "a")]),
        ("root>b root>a1 a1>a2", {"a": "a1"}, [("merge", "a")]),
        ("root>b b>a1 root>a2", {}, [("move", "a1"), ("retirement", "a")]),
    ],
)
def test_diff_reports_each_change_once(after, merge_targets, expected):
    assert [
        (c.kind, c.concept)
        for c in diff_taxonomies(build_taxonomy(BEFORE), build_taxonomy(after), merge_targets)
    ] == expected


def test_first_diff_has_expansions_at_root_and_specializations_elsewhere():
    kinds = {c.concept: c.kind for c in diff_taxonomies(build_taxonomy(""), build_taxonomy("root>a a>a1"))}
    assert kinds == {"a": "expansion", "a1": "specialization"}


def test_label_change_with_same_id_is_rename():
    (change,) = diff_taxonomies(build_taxonomy("root>a"), build_taxonomy("root>a", a="Nets"))
    assert (change.kind, change.summary) == ("rename", "“a” is now called “Nets”")


def test_outline_expands_shared_subtree_once():
    outline = build_taxonomy("root>b root>a a>x b>x x>y").outline()
    assert [(depth, id) for depth, _, id in outline] == [
        (0, "root"),
        (1, "a"),
        (2, "x"),
        (3, "y"),
        (1, "b"),
        (2, "x"),
    ]


def test_name_variants_have_same_key_and_id():
    assert make_name_key("Graph-Based  Approaches") == make_name_key("graph based approach")
    assert make_name_key("C++ tools") != make_name_key("C tools")
    assert (
        derive_concept_id("Camera traps")
        == derive_concept_id("camera trap")
        != derive_concept_id("camera trap", {derive_concept_id("camera trap")})
    )


def test_ambiguous_label_raises_error_listing_ids():
    with pytest.raises(GistError, match="a, b"):
        build_taxonomy("root>a root>b", a="Same", b="same").find_concept_id("SAME")
