"""Review and edit a topic's taxonomy. Each call appends one decision to the log, and is undone as one."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from gist.curation import integrity, review_actions
from gist.curation.adoption import adopt_concept
from gist.curation.candidates import discard_relations, find_candidate
from gist.curation.decisions import Edit
from gist.curation.editor import Editor
from gist.curation.filing import FilingEditor
from gist.curation.queue import filter_proposals, refresh_proposals
from gist.curation.suggestions import accept_suggestion, dismiss_suggestion, find_suggestion
from gist.curation.undo import undo_decision
from gist.curation.values import CandidateSuggestion, Decision, Proposal
from gist.emergence.values import Forecast
from gist.errors import GistError
from gist.project.history import TopicHistory
from gist.project.repositories.decisions import append_decision
from gist.project.repositories.steps import get_utc_now
from gist.project.snapshot import Snapshot
from gist.project.step_indexes import StepIndexes
from gist.project.store import Store
from gist.taxonomy.diff import ChangeKind
from gist.taxonomy.partial import Relation


class Review:
    """A concept argument is an id, a label or a synonym. `papers` is one paper id or several."""

    def __init__(
        self,
        store: Store,
        history: TopicHistory,
        get_extractions: Callable[[], Mapping[str, Sequence[Relation]]],
        indexes: StepIndexes,
    ) -> None:
        self._indexes = indexes
        self._store, self._history, self._get_extractions = store, history, get_extractions

    def queue(
        self,
        kinds: Iterable[ChangeKind] | None = None,
        under: str | None = None,
        min_support: int = 0,
        min_confidence: float = 0.0,
        deferred: bool = False,
    ) -> list[Proposal]:
        """Return the unreviewed changes in descending order of impact; if `deferred`, the deferred ones."""
        head = self._history.get_snapshot()
        return filter_proposals(
            head.proposals, head.taxonomy, kinds, under, min_support, min_confidence, deferred
        )

    def accept(self, proposals: Proposal | Sequence[Proposal]) -> Decision:
        return self._commit_edit(
            lambda editor, head: review_actions.accept_proposals(
                editor, refresh_proposals(head.proposals, proposals)
            )
        )

    def reject(self, proposal: Proposal) -> Decision:
        """Revert a move, or permanently remove a new concept and attach its children to its parent."""
        return self._commit_edit(
            lambda editor, head: review_actions.reject_proposal(
                editor, refresh_proposals(head.proposals, proposal)[0]
            )
        )

    def defer(self, proposals: Proposal | Sequence[Proposal]) -> Decision:
        return self._commit_edit(
            lambda editor, head: review_actions.defer_proposals(
                editor, refresh_proposals(head.proposals, proposals)
            )
        )

    def list_suggestions(self) -> list[CandidateSuggestion]:
        """Return the suggested regroupings, then the suggested synonyms."""
        return list(self._history.get_snapshot().suggestions)

    def accept_suggestion(self, candidate: str) -> Decision:
        """Apply the suggestion whose candidate has the id or label `candidate`."""
        return self._commit_edit(
            lambda editor, head: accept_suggestion(editor, find_suggestion(head.suggestions, candidate))
        )

    def dismiss_suggestion(self, candidate: str) -> Decision:
        """Exclude the suggestion from this step and all later ones. `candidate` can still be promoted."""
        return self._commit_edit(
            lambda _, head: dismiss_suggestion(find_suggestion(head.suggestions, candidate))
        )

    def add(self, label: str, parent: str, definition: str = "") -> Decision:
        return self._commit_edit(lambda editor, _: editor.add(label, parent, definition))

    def propose(self, label: str, parent: str, score: float | None = None, definition: str = "") -> Decision:
        """Add a concept as a proposal, which stays in the queue until it is reviewed."""
        return self._commit_edit(lambda editor, _: editor.propose(label, parent, score, definition))

    def rename(self, concept: str, label: str) -> Decision:
        """Set the label of `concept`. The previous label becomes a synonym."""
        return self._commit_edit(lambda editor, _: editor.rename(concept, label))

    def define(self, concept: str, definition: str) -> Decision:
        """Set the definition of `concept`. No step replaces it."""
        return self._commit_edit(lambda editor, _: editor.define(concept, definition))

    def move(self, concept: str, parent: str, keep_parents: bool = False) -> Decision:
        return self._commit_edit(lambda editor, _: editor.move(concept, parent, keep_parents))

    def merge(self, concept: str, into: str) -> Decision:
        return self._commit_edit(lambda editor, _: editor.merge(concept, into))

    def split(self, concept: str, synonym: str, parent: str | None = None) -> Decision:
        """Turn `synonym` into a separate concept under `parent`, by default as a sibling of `concept`."""
        return self._commit_edit(lambda editor, _: editor.split(concept, synonym, parent))

    def retire(self, concept: str) -> Decision:
        return self._commit_edit(lambda editor, _: editor.retire(concept))

    def insert_parent(self, label: str, children: Sequence[str]) -> Decision:
        return self._commit_edit(lambda editor, _: editor.insert_parent(label, children))

    def promote(self, candidate: str, parent: str | None = None) -> Decision:
        """Add the pending `candidate` under `parent`, by default the parent that the papers suggest."""
        return self._commit_edit(
            lambda editor, head: editor.promote(find_candidate(head.waiting, candidate), parent)
        )

    def adopt(self, hypothesis: str, parent: str | None = None) -> Decision:
        """Add the hypothesis with this name under `parent`, by default its own, and file its papers there."""

        def build_edit(editor: Editor, head: Snapshot) -> Edit:
            selected = (head.forecast or Forecast()).find_hypothesis(hypothesis)
            if selected.is_named_in(head.taxonomy):
                raise GistError(f"“{selected.name}” is already in the taxonomy.")
            if parent is None and selected.context.anchor not in head.taxonomy.concepts:
                raise GistError(f"The parent of “{selected.name}” has been removed. Specify another parent.")
            candidate = next((c for c in head.waiting if c.concept.id == selected.candidate), None)
            anchor = selected.context.anchor if parent is None else parent
            return adopt_concept(editor, selected.name, candidate, anchor, selected.papers)

        return self._commit_edit(build_edit)

    def discard(self, paper: str, relations: Sequence[Relation] | None = None) -> Decision:
        """Exclude `relations`, by default all that were extracted from `paper`, from the evidence."""
        selected = self._get_extractions().get(paper, ()) if relations is None else relations
        if not selected:
            raise GistError(
                f"Nothing was extracted from the paper {paper}. Specify a paper that has relations."
            )
        return self._commit_edit(lambda _, head: discard_relations(paper, selected, head.relation_outcomes))

    def file_papers(
        self, papers: str | Iterable[str], concepts: str | Sequence[str], keep_existing: bool = False
    ) -> Decision:
        """File `papers` under exactly `concepts`; if `keep_existing`, also under their present concepts."""
        names = [concepts] if isinstance(concepts, str) else concepts
        return self._commit_filing(papers, lambda e: e.file_papers(names, keep_existing), keep_existing)

    def move_papers(self, papers: str | Iterable[str], source: str, target: str) -> Decision:
        """Replace `source` and its descendants by `target`. The other concepts of `papers` remain."""
        return self._commit_filing(papers, lambda editor: editor.move_papers(source, target), True)

    def unfile_papers(self, papers: str | Iterable[str], concept: str | None = None) -> Decision:
        """Remove `papers` from `concept` and its descendants, by default from every concept."""
        return self._commit_filing(papers, lambda editor: editor.unfile_papers(concept), concept is not None)

    def reset_papers(self, papers: str | Iterable[str]) -> Decision:
        """Cancel the filing decisions on `papers`, so that the model assigns them again."""
        return self._commit_filing(papers, FilingEditor.reset_papers, False)

    def undo(self, number: int | None = None) -> Decision:
        """Reverse decision `number`, by default the latest active one."""
        return self._commit_edit(
            lambda _, head: undo_decision(head.log, head.taxonomy, number, head.get_taxonomy_before)
        )

    def log(self) -> Sequence[Decision]:
        return self._history.get_snapshot().log

    def check(self) -> list[integrity.Finding]:
        state, head = self._history.get_state_and_head()
        return integrity.check_integrity(head.taxonomy, state.settings.integration.max_children)

    def _commit_filing(
        self, papers: str | Iterable[str], build_edit: Callable[[FilingEditor], Edit], needs_scores: bool
    ) -> Decision:
        self._store.require_writable()
        ids = [papers] if isinstance(papers, str) else list(papers)
        if not ids:
            raise GistError("Choose at least one paper.")
        head = self._history.get_snapshot()
        titles = {paper.id: paper.title for paper in self._indexes.get_corpus(head).papers}
        if unknown_ids := [id for id in ids if id not in titles]:
            raise GistError(
                f"“{self._history.topic_name}” has no paper with the id “{unknown_ids[0]}” at step "
                f"{head.step.number}."
            )
        # Scoring is slow and writes its cache, so it runs before the transaction.
        get_concepts = self._indexes.get_assignments(head).concepts if needs_scores else lambda _: []
        selected_titles = {id: titles[id] for id in ids}
        return self._commit_edit(lambda e, _: build_edit(FilingEditor(e, selected_titles, get_concepts)))

    def _commit_edit(self, build_edit: Callable[[Editor, Snapshot], Edit]) -> Decision:
        # The edit is validated inside the transaction, so it sees concurrent decisions.
        with self._store.begin_write() as cursor:
            head = self._history.get_snapshot()
            edit = build_edit(Editor(head.taxonomy, head.active_overrides), head)
            decision = head.active_overrides.create_decision(
                edit, head.taxonomy, head.step.number, get_utc_now()
            )
            append_decision(cursor, self._history.topic_id, decision)
            return decision
