"""A Markdown report of the changes between two steps, with the quotes or papers for each new edge."""

from collections.abc import Iterator, Mapping

from gist.interchange.export_data import ExportData
from gist.interchange.outline import escape_markdown
from gist.taxonomy.diff import CHANGE_KINDS, Change, ChangeKind, diff_taxonomies

_HEADINGS: Mapping[ChangeKind, str] = {
    "abstraction": "New groupings (abstraction)",
    "expansion": "New concepts (expansion)",
    "specialization": "Refined concepts (specialization)",
    "move": "Moved",
    "merge": "Merged",
    "retirement": "Retired",
    "rename": "Renamed",
}
_MAX_QUOTES = 2


def write_change_report(before: ExportData, after: ExportData, merge_targets: Mapping[str, str]) -> bytes:
    changes = diff_taxonomies(before.taxonomy, after.taxonomy, merge_targets)
    lines = [
        f"# {escape_markdown(after.title)}: changes from step {before.step} to step {after.step}",
        "",
        f"- Before: {before.caption}.",
        f"- After: {after.caption}.",
        f"- Changes: {len(changes) or 'none'}.",
    ]
    for kind in CHANGE_KINDS:
        if kind_changes := [change for change in changes if change.kind == kind]:
            lines += ["", f"## {_HEADINGS[kind]}: {len(kind_changes)}", ""]
            lines += (line for change in kind_changes for line in _format_change(change, after))
    return "\n".join([*lines, ""]).encode()


def _format_change(change: Change, after: ExportData) -> Iterator[str]:
    edges = [after.taxonomy.links[parent, change.concept] for parent in change.parents]
    provenance = "; ".join(dict.fromkeys(f"{edge.origin}, {edge.status}" for edge in edges))
    concept = after.taxonomy.concepts.get(change.concept)
    if concept and "label" in concept.generated_fields:
        provenance = "; ".join(filter(None, [provenance, "named by a language model"]))
    yield f"- {escape_markdown(change.summary)}" + (f" ({provenance})." if provenance else ".")
    quotes = [evidence for edge in edges for evidence in edge.evidence if evidence.quote]
    for evidence in quotes[:_MAX_QUOTES]:
        title = after.get_paper_title(evidence.paper)
        yield f"  > - “{escape_markdown(evidence.quote)}” (*{escape_markdown(title)}*)"
    if len(quotes) > _MAX_QUOTES:
        yield f"  > - and {len(quotes) - _MAX_QUOTES} more"
    if edges and not quotes:
        subtree = (change.concept, *sorted(after.taxonomy.get_descendants(change.concept)))
        papers = list({paper.id: paper for id in subtree for paper in after.get_papers(id)}.values())
        yield from (f"  > - *{escape_markdown(paper.title)}*" for paper in papers[:_MAX_QUOTES])
        if len(papers) > _MAX_QUOTES:
            yield f"  > - and {len(papers) - _MAX_QUOTES} more filed under it"
