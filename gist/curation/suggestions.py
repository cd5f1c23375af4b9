"""Pending candidates that would rename or regroup existing concepts, and the edits that decide on them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gist.curation.candidates import collect_name_keys
from gist.curation.decisions import ActiveOverrides, Edit
from gist.curation.editor import Editor
from gist.curation.values import CandidateSuggestion, ConceptOverride, SuggestionOverride
from gist.errors import GistError
from gist.taxonomy.diff import resolve_merge_target
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import Candidate
from gist.text.keys import make_name_key


def list_suggestions(
    candidates: Iterable[Candidate],
    taxonomy: Taxonomy,
    overrides: ActiveOverrides,
    merge_targets: Mapping[str, str],
) -> list[CandidateSuggestion]:
    """Return the suggestions that are not dismissed: regroupings first, each kind best first.

    A dismissal matches by name, because a candidate's id and label may change between steps.
    """
    dismissed_keys = {
        (override.kind, resolve_merge_target(override.target, merge_targets), make_name_key(name))
        for override in overrides.dismissed
        for name in override.names
    }
    suggestions = (
        suggestion
        for suggestion in _build_suggestions(candidates, taxonomy)
        if dismissed_keys.isdisjoint(
            (suggestion.kind, suggestion.target, make_name_key(name))
            for name in suggestion.candidate.concept.names
        )
    )
    return sorted(suggestions, key=lambda suggestion: suggestion.kind != "regrouping")


def find_suggestion(suggestions: Iterable[CandidateSuggestion], id_or_label: str) -> CandidateSuggestion:
    for suggestion in suggestions:
        concept = suggestion.candidate.concept
        if id_or_label == concept.id or make_name_key(id_or_label) == make_name_key(concept.label):
            return suggestion
    raise GistError(f"“{id_or_label}” is not suggested as a synonym or a regrouping at the latest step.")


def accept_suggestion(editor: Editor, suggestion: CandidateSuggestion) -> Edit:
    candidate = suggestion.candidate
    if suggestion.kind == "regrouping":
        return editor.group_children(
            candidate.concept, suggestion.target, candidate.members, candidate.evidence
        )
    target, used_keys = editor.find_concept(suggestion.target), collect_name_keys(editor.taxonomy)
    names = tuple(name for name in candidate.concept.names if make_name_key(name) not in used_keys)
    override = ConceptOverride(replace(target, synonyms=target.synonyms + names), "kept")
    return Edit("synonym", f"Added {suggestion.summary}", (override,))


def dismiss_suggestion(suggestion: CandidateSuggestion) -> Edit:
    names = tuple(suggestion.candidate.concept.names)
    override = SuggestionOverride(suggestion.kind, names, suggestion.target, "dismissed")
    return Edit("dismiss", f"Dismissed {suggestion.summary}", (override,))


def _build_suggestions(candidates: Iterable[Candidate], taxonomy: Taxonomy) -> Iterator[CandidateSuggestion]:
    for candidate in candidates:
        label = candidate.concept.label
        if candidate.members:
            summary = (
                f"“{label}” as a group of {len(candidate.members)} children of "
                f"“{taxonomy.label(candidate.parent)}”"
            )
            yield CandidateSuggestion("regrouping", candidate, candidate.parent, summary)
        elif candidate.synonym_of:
            summary = f"“{label}” as a synonym of “{taxonomy.label(candidate.synonym_of)}”"
            yield CandidateSuggestion("synonym", candidate, candidate.synonym_of, summary)
