"""Conversion of a phrase to a category name."""

from dataclasses import replace

from gist.extraction.local.passage import Passage
from gist.extraction.local.phrases import Phrase, PhraseKind
from gist.text import word_classes
from gist.text.keys import make_name_key
from gist.text.markdown_tokens import Word
from gist.text.stems import stem_content_words

MAX_EXPANDED_WORDS = 6
_OMITTED_CLASSES = frozenset({"sentence_end", "the", "article", word_classes.SYMBOL})
_OMITTED_CLASSES |= {word_classes.CITATION, word_classes.FORMULA, word_classes.LIST_MARKER}
_METHODS_WORD = Word("methods", "methods", "method", 0, 0)
_METHOD_SYNONYMS = frozenset({"method", "approach", "technique", "one", "solution", "methodology", "scheme"})


def build_name_words(passage: Passage, phrase: Phrase) -> list[Word]:
    """Return the words of the name of `phrase`, or an empty list if it only restates the topic."""
    words = _remove_bracketed_words([passage.words[i] for i in phrase.positions])
    if phrase.kind == PhraseKind.VERB:
        words = _nominalize(passage, words)
    if phrase.kind == PhraseKind.SHARED_HEAD and words[phrase.last - phrase.first].lower.endswith("-"):
        words = _complete_suspended_hyphen(passage, phrase, words)
    words = _remove_topic_suffix(passage, words)
    if words and make_name_key(words[-1].lower) in _METHOD_SYNONYMS:
        needs_head = len(words) == 1 or passage.lexicon.is_modifier(words[-2].lower)
        words = [*words[:-1], _METHODS_WORD] if needs_head else words[:-1]
    elif words and words[-1].lower.endswith(("-based", "-free")):
        words.append(_METHODS_WORD)
    words = expand_acronyms(passage, words)
    return [] if passage.restates_topic(words) else words


def format_name(passage: Passage, words: list[Word]) -> str:
    """Join `words` in sentence case, preserving acronyms and proper names."""
    is_all_caps = len(words) > 1 and all(word.text.isupper() for word in words)
    text = " ".join(
        "-".join(_normalize_case(passage, part, is_all_caps) for part in word.text.split("-"))
        for word in words
    ).replace(" ,", ",")
    return text if words[0].has_internal_capital and not is_all_caps else text[0].upper() + text[1:]


def get_name_stems(passage: Passage, words: list[Word]) -> frozenset[str]:
    """Return a key that ignores word order, inflection, uninformative words and topic words."""
    informative_words = (word for word in words if not passage.restates_topic([word]))
    return frozenset(stem for word in informative_words for stem in stem_content_words(word.lower))


def specialize_name(name: str, parent: str) -> str:
    """Replace "methods" in `name` with the head noun of `parent`.

    Under "Stereo matching", "Learning-based methods" becomes "Learning-based matching".
    """
    head = parent.rpartition(" ")[2].lower()
    is_simple = not any(
        word_classes.CLASS_BY_WORD.get(word) in word_classes.BOUNDARIES for word in parent.split()
    )
    if name.endswith(" methods") and is_simple and head.endswith(("ion", "ing", "ment", "val", "sis")):
        return name.removesuffix("methods") + head if head not in name.lower() else name
    return name


def _normalize_case(passage: Passage, part: str, is_all_caps: bool) -> str:
    lower = part.lower()
    if passage.lexicon.is_proper(lower):
        return part.capitalize() if is_all_caps and len(part) > 5 else part
    is_common_word = part[1:] == lower[1:] and (len(part) > 1 or lower == "a")
    return lower if is_all_caps or is_common_word else part


def _remove_bracketed_words(words: list[Word]) -> list[Word]:
    retained, depth = [], 0
    for word in words:
        depth += word.word_class == "open_bracket"
        if not depth and word.word_class not in _OMITTED_CLASSES and word.word_class != "close_bracket":
            retained.append(word)
        depth = max(depth - (word.word_class == "close_bracket"), 0)
    return retained


def _nominalize(passage: Passage, words: list[Word]) -> list[Word]:
    """Convert a verb phrase to a noun phrase: "reduce errors" becomes "error reduction"."""
    noun = word_classes.ACTION_NOUNS[words[0].lower]
    *modifiers, head = [word for word in words[1:] if word.lower != "up"] or words
    if head.lower.endswith("s") and head.lower.isalpha() and not head.has_internal_capital:
        singular = passage.lexicon.singularize(head.lower)
        head = replace(head, text=singular, lower=singular)
    return [*modifiers, head, Word(noun, noun, word_classes.UNCLASSIFIED, words[0].start, words[0].end)]


def _complete_suspended_hyphen(passage: Passage, phrase: Phrase, words: list[Word]) -> list[Word]:
    """Complete "graph-" to "graph-based" in "graph- and tree-based search"."""
    index = phrase.last - phrase.first
    text = words[index].text + passage.words[phrase.head_first - 1].text.rpartition("-")[2]
    return [*words[:index], replace(words[index], text=text, lower=text.lower()), *words[index + 1 :]]


def _remove_topic_suffix(passage: Passage, words: list[Word]) -> list[Word]:
    """Remove a final prepositional phrase that restates the topic: "sparse attention for TOPIC"."""
    for index, word in enumerate(words[1:-1], 1):
        is_complete_name = index > 1 or words[0].word_class == word_classes.UNCLASSIFIED
        starts_suffix = is_complete_name and word.word_class in ("in", "for", "of")
        if starts_suffix and passage.restates_topic(words[index + 1 :]):
            return words[:index]
    return words


def expand_acronyms(passage: Passage, words: list[Word]) -> list[Word]:
    """Expand the acronyms that the paper defines, since other papers may not use them."""
    expanded: list[Word] = []
    for word in words:
        long_form = passage.long_forms.get(word.text.removesuffix("s"))
        expanded += long_form if long_form and not passage.restates_topic([word]) else [word]
    return expanded if len(expanded) <= MAX_EXPANDED_WORDS else words
