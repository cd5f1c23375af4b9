"""Filing papers by decision. Each action returns one `Edit`, whatever the number of papers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from gist.curation.decisions import Edit
from gist.curation.editor import Editor
from gist.curation.values import ConceptOverride, PaperOverride
from gist.errors import GistError


@dataclass(frozen=True)
class FilingEditor:
    """Concept arguments accept an id, a label or a synonym."""

    editor: Editor
    titles: Mapping[str, str]  # of the selected papers, by id
    get_model_concepts: Callable[[str], Sequence[str]]  # for a paper without an active override

    def file_papers(self, names: Sequence[str], keep_existing: bool = False) -> Edit:
        if not names:
            raise GistError("Choose at least one concept, or unfile the papers.")
        targets = self._remove_ancestors(map(self._find_target, names))
        concepts_by_paper = {
            paper: self._add_concepts(self._get_concepts(paper) if keep_existing else (), targets)
            for paper in self.titles
        }
        preposition = "also under" if keep_existing else "under"
        summary = f"Filed {self._format_papers()} {preposition} {self._format_labels(targets)}"
        return self._build_edit("file", summary, concepts_by_paper)

    def move_papers(self, source_name: str, target_name: str) -> Edit:
        source, targets = self.editor.find_concept(source_name).id, [self._find_target(target_name)]
        concepts_by_paper = {
            paper: self._add_concepts(concepts, targets)
            for paper, concepts in self._remove_subtree(source).items()
        }
        labels = f"from {self._format_labels([source])} to {self._format_labels(targets)}"
        return self._build_edit("refile", f"Moved {self._format_papers()} {labels}", concepts_by_paper)

    def unfile_papers(self, name: str | None = None) -> Edit:
        root = self.editor.taxonomy.root
        source = root if name is None else self.editor.find_concept(name).id
        suffix = "" if source == root else f" from {self._format_labels([source])}"
        summary = f"Unfiled {self._format_papers()}{suffix}"
        return self._build_edit("unfile", summary, self._remove_subtree(source))

    def reset_papers(self) -> Edit:
        filed_ids = [paper for paper in self.titles if paper in self.editor.active_overrides.filed_papers]
        if not filed_ids:
            raise GistError(f"No decision has filed or unfiled {self._format_papers()}.")
        overrides = tuple(PaperOverride(paper, (), "open") for paper in filed_ids)
        return Edit("reset", f"Returned {self._format_papers(filed_ids)} to automatic filing", overrides)

    def _build_edit(self, action: str, summary: str, concepts_by_paper: Mapping[str, Sequence[str]]) -> Edit:
        """Also retain each concept that is used, so that no later step removes it."""
        used_ids = dict.fromkeys(id for ids in concepts_by_paper.values() for id in ids)
        retained = (ConceptOverride(self.editor.taxonomy.concepts[id], "kept") for id in used_ids)
        filed = (PaperOverride(paper, tuple(ids), "filed") for paper, ids in concepts_by_paper.items())
        return Edit(action, summary, (*retained, *filed))

    def _get_concepts(self, paper: str) -> list[str]:
        examples = self.editor.active_overrides.examples
        concepts = examples[paper] if paper in examples else self.get_model_concepts(paper)
        return [id for id in concepts if id in self.editor.taxonomy.concepts]

    def _add_concepts(self, concepts: Sequence[str], targets: Sequence[str]) -> list[str]:
        return self._remove_ancestors([*targets, *concepts])

    def _remove_subtree(self, source: str) -> dict[str, list[str]]:
        """Return each paper's concepts outside the subtree of `source`, where it must have one."""
        taxonomy = self.editor.taxonomy
        if source == taxonomy.root:
            return {paper: [] for paper in self.titles}
        subtree, concepts_by_paper = {source, *taxonomy.get_descendants(source)}, {}
        for paper, title in self.titles.items():
            if subtree.isdisjoint(concepts := self._get_concepts(paper)):
                raise GistError(f"“{title}” ({paper}) is not filed under “{taxonomy.label(source)}”.")
            concepts_by_paper[paper] = [id for id in concepts if id not in subtree]
        return concepts_by_paper

    def _remove_ancestors(self, concepts: Iterable[str]) -> list[str]:
        """Drop duplicates, and the concepts that a descendant in `concepts` implies."""
        ids = dict.fromkeys(concepts)
        ancestors = set().union(*map(self.editor.taxonomy.get_ancestors, ids))
        return [id for id in ids if id not in ancestors]

    def _find_target(self, name: str) -> str:
        concept = self.editor.find_concept(name)
        if concept.id == self.editor.taxonomy.root:
            raise GistError(f"“{concept.label}” is the topic itself. Choose a concept, or unfile the papers.")
        return concept.id

    def _format_papers(self, ids: Sequence[str] = ()) -> str:
        ids = ids or list(self.titles)
        return f"“{self.titles[ids[0]]}”" if len(ids) == 1 else f"{len(ids):,} papers"

    def _format_labels(self, concepts: Iterable[str]) -> str:
        return ", ".join(f"“{self.editor.taxonomy.label(id)}”" for id in concepts)
