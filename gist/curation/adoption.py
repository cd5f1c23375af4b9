"""Adding a concept together with its papers, as one decision."""

from collections.abc import Sequence

from gist.curation.decisions import Edit
from gist.curation.editor import Editor
from gist.curation.values import EdgeOverride, PaperOverride
from gist.taxonomy.partial import Candidate


def adopt_concept(
    editor: Editor, label: str, candidate: Candidate | None, parent: str, paper_ids: Sequence[str]
) -> Edit:
    """Add `candidate`, or else a concept `label`, under `parent`, and file `paper_ids` under it.

    A paper retains the concepts under which a decision filed it, except the new concept's ancestors.
    """
    addition = editor.promote(candidate, parent) if candidate else editor.add(label, parent)
    (edge,) = (override.edge for override in addition.overrides if isinstance(override, EdgeOverride))
    taxonomy, examples = editor.taxonomy, editor.active_overrides.examples
    unrelated = taxonomy.concepts.keys() - {edge.parent, *taxonomy.get_ancestors(edge.parent)}
    filed = (
        PaperOverride(id, (edge.child, *(c for c in examples.get(id, ()) if c in unrelated)), "filed")
        for id in paper_ids
    )
    papers_text = f"{len(paper_ids)} paper{'s' * (len(paper_ids) != 1)}"
    summary = f"Adopted “{label}” under “{taxonomy.label(edge.parent)}”, with {papers_text}"
    return Edit("adopt", summary, (*addition.overrides, *filed))
