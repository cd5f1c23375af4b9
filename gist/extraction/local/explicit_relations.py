"""Rules for parent-child relations that a section states explicitly. They also work out of domain."""

from collections.abc import Iterator
from typing import NamedTuple

from numpy.typing import NDArray

from gist.extraction.local.passage import Passage
from gist.extraction.local.phrases import Phrase, PhraseKind, find_runs, group_enumerations
from gist.extraction.local.section import UNMARKED_RUN_IN_LEVEL
from gist.extraction.local.shortlist import MAX_MENTIONS, Mention, SectionFeatures, scale_limit
from gist.text import word_classes
from gist.text.markdown_tokens import Word

EXPLICIT_CONFIDENCE = 0.25
MAX_INTRODUCTION_WORDS = 14  # from a parent's name to its list
_CLASS_NOUNS = frozenset({"kind", "method", "model", "task"})
_SKIPPED_CLASSES = frozenset({"into", "as", "from", "colon", "comma", "open_bracket", "article", "the"})
_SKIPPED_CLASSES |= {word_classes.LIST_MARKER, word_classes.CITATION}

NameStems = frozenset[str]
TOPIC_STEMS: NameStems = frozenset()


class Statement(NamedTuple):
    introduction: range  # the words that name the parent
    items: list[range]
    is_heading: bool


def add_explicit_mentions(
    section: SectionFeatures, category_logits: NDArray, confidences: dict[Mention, float]
) -> tuple[dict[Mention, float], dict[NameStems, NameStems]]:
    """Add the explicit children of the topic, or of the mentions in `confidences`.

    Return the extended confidences, and the parent of each explicit child.
    """
    passage, confidences = section.passage, dict(confidences)
    parents: dict[NameStems, NameStems] = {}
    best_phrases = _find_best_phrases(section, category_logits)
    # Out of domain, a top-level heading is a category of the topic.
    top_level_parent = TOPIC_STEMS if passage.is_out_of_domain and _is_entirely_on_topic(passage) else None
    max_mentions = scale_limit(MAX_MENTIONS, passage)
    for statement in _iter_statements(passage):
        parent = (
            _find_parent(passage, statement.introduction, confidences)
            if statement.introduction
            else top_level_parent
        )
        if parent is None:
            continue
        confidence = min(
            [EXPLICIT_CONFIDENCE, *(score for other, score in confidences.items() if other.stems == parent)]
        )
        for item in statement.items:
            mention = _build_item_mention(passage, item, best_phrases, statement.is_heading)
            if mention is None or mention.stems == parent or len(confidences) >= max_mentions:
                continue
            existing = (
                other for other in confidences if other.stems == mention.stems or other.overlaps(mention)
            )
            mention = next(existing, mention)
            confidences[mention] = max(confidences.get(mention, 0), confidence)
            if parent:
                parents.setdefault(mention.stems, parent)
    return confidences, parents


def _iter_statements(passage: Passage) -> Iterator[Statement]:
    """Yield statements in document order, so that a parent precedes its children."""
    for sentence, span in zip(passage.sentences, passage.spans, strict=True):
        if not sentence.level:
            groups = group_enumerations(passage, find_runs(passage, span))
            yield from filter(None, (_parse_enumeration(passage, span, group) for group in groups))
        elif sentence.level < UNMARKED_RUN_IN_LEVEL:
            yield Statement(
                passage.spans[sentence.heading.index] if sentence.heading else range(0), [span], True
            )


def _parse_enumeration(passage: Passage, span: range, group: list[range]) -> Statement | None:
    """Match "X falls into A and B", "kinds of X are A and B" or "X, such as A and B"."""
    words, (first, *rest) = passage.words, group
    division_indices = [i for i in first if words[i].word_class in ("divide", "kind")]
    first_item = range(division_indices[-1] + 1, first.stop) if division_indices else first
    items = [item for item in (first_item, *rest) if item]
    if len(items) < 2:
        return None
    introduction = range(span.start, items[0].start)[-MAX_INTRODUCTION_WORDS:]
    introduction_words = words[introduction.start : introduction.stop]
    content_words = [word for word in introduction_words if word.word_class not in _SKIPPED_CLASSES]
    if not content_words or any(word.word_class == "first_person" for word in introduction_words):
        return None
    classes, last_word = {word.word_class for word in introduction_words}, content_words[-1]
    if last_word.word_class == "example" or last_word.lower == "such":
        # Examples attach to the preceding noun, not to the subject of the sentence.
        nouns = find_runs(passage, introduction)
        if not nouns or any(
            word.word_class == "of" for word in words[nouns[-1].start - 1 : introduction.stop]
        ):
            return None
        return Statement(nouns[-1], items, False)
    has_colon = any(word.word_class == "colon" for word in introduction_words[-2:])
    is_explicit = (
        last_word.word_class in ("divide", "kind")
        or (last_word.word_class == "be" and "kind" in classes)
        or (has_colon and "number" in classes and bool(classes & _CLASS_NOUNS))
    )
    return Statement(introduction, items, False) if is_explicit else None


def _find_parent(
    passage: Passage, introduction: range, confidences: dict[Mention, float]
) -> NameStems | None:
    """Return the last category that `introduction` names, otherwise the topic if it is named, or None."""
    index_by_stem = {stem: i for i in introduction for stem in passage.stem_keys[i].split()}
    candidates = [m.stems for m in confidences if m.stems <= index_by_stem.keys()]
    if candidates:
        return max(candidates, key=lambda stems: (max(index_by_stem[stem] for stem in stems), len(stems)))
    return TOPIC_STEMS if passage.names_topic(introduction) else None


def _is_entirely_on_topic(passage: Passage) -> bool:
    """Return whether the abstract names the topic and no heading limits it to one subsection."""
    headings = (span for s, span in zip(passage.sentences, passage.spans, strict=True) if s.level)
    in_heading = any(map(passage.names_topic, headings))
    return bool(passage.find_topic_matches(passage.summary).any(axis=0).all()) and not in_heading


def _find_best_phrases(section: SectionFeatures, category_logits: NDArray) -> dict[int, tuple[float, Phrase]]:
    """Map each start index to its best score and phrase. A complete heading outranks its parts."""
    scores = [
        score + 100 * (p.kind == PhraseKind.HEADING)
        for score, p in zip(category_logits, section.phrases, strict=True)
    ]
    return {
        phrase.first: (score, phrase) for score, phrase in sorted(zip(scores, section.phrases, strict=True))
    }


def _build_item_mention(
    passage: Passage, item: range, best_phrases: dict[int, tuple[float, Phrase]], is_heading: bool
) -> Mention | None:
    candidates = [best_phrases[i] for i in (item if is_heading else item[:2]) if i in best_phrases]
    if is_heading:
        candidates.sort(reverse=True)
    elif (
        item[0] not in best_phrases
        and len(item) in (2, 3)
        and passage.words[item[0]].word_class == word_classes.UNCLASSIFIED
    ):
        candidates = [(0, Phrase(PhraseKind.NOUN, item[0], item[-1]))]  # "escape panels": not a verb here
    if not candidates:
        return None
    _, phrase = candidates[0]
    words = [passage.words[i] for i in phrase.positions]
    return Mention.from_phrase(passage, phrase) if _is_common_noun(words, is_heading) else None


def _is_common_noun(words: list[Word], is_heading: bool) -> bool:
    """Return whether `words` are neither the name of a system nor only generic words."""
    has_common_word = any(not w.has_internal_capital and (is_heading or w.text.islower()) for w in words)
    return (
        has_common_word
        and any(w.word_class == word_classes.UNCLASSIFIED for w in words)
        and not any(w.word_class == "first_person" for w in words)
    )
