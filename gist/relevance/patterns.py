"""Regular expressions for a topic's surface forms, in the RE2 syntax that DuckDB and Arrow share."""

from dataclasses import dataclass
from itertools import combinations

from gist.errors import GistError
from gist.numerics.arrays import Flags
from gist.text.acronyms import MAX_ACRONYM_LENGTH, MIN_ACRONYM_LENGTH, generate_acronyms, is_acronym
from gist.text.stop_words import FUNCTION_WORDS
from gist.text.tokens import tokenize_topic
from gist.text.word_patterns import build_acronym_pattern, build_inflection_pattern

MAX_WORDS = 16
_MIN_EXPANDED_FRACTION = 0.25


@dataclass(frozen=True)
class TopicPatterns:
    words: tuple[str, ...]  # one pattern per content word, matching any inflection
    phrase: str  # matches the words consecutively and in order
    acronyms: tuple[tuple[str, slice], ...] = ()  # each pattern with the slice of `words` that it abbreviates
    compounds: tuple[
        tuple[int, str], ...
    ] = ()  # the index of a two-word compound's first word, and its pattern

    @property
    def search_patterns(self) -> list[str]:
        return [*self.words, *(acronym for acronym, _ in self.acronyms)]

    def confirm_acronyms(self, in_title: Flags, in_summary: Flags) -> tuple[TopicPatterns, Flags, Flags]:
        """Return the patterns and (papers, words) flags with each confirmed acronym counted as its words.

        `in_title` and `in_summary` are (papers, search_patterns) flags. An acronym is confirmed if enough of
        the papers that use it also contain its words, so TTS does not match Text-to-SQL.
        """
        words, phrase, compounds = list(self.words), self.phrase, dict(self.compounds)
        titles, summaries = in_title[:, : len(words)].copy(), in_summary[:, : len(words)].copy()
        for column, (acronym, span) in enumerate(self.acronyms, len(words)):
            acronym_matches = in_summary[in_summary[:, column]]
            if acronym_matches[:, span].all(axis=1).sum() > _MIN_EXPANDED_FRACTION * len(acronym_matches):
                words[span] = [f"{word}|{acronym}" for word in words[span]]
                phrase += f"|{acronym}" if span == slice(0, len(words)) else ""
                for index in compounds.keys() & range(span.start, span.stop - 1):
                    compounds[index] += f"|{acronym}"
                titles[:, span] |= in_title[:, [column]]
                summaries[:, span] |= in_summary[:, [column]]
        return TopicPatterns(tuple(words), phrase, (), tuple(compounds.items())), titles, summaries


def build_topic_patterns(topic: str, full_name: str | None = None) -> TopicPatterns:
    """`full_name`, for error messages, is the name of which `topic` is one alternative."""
    tokens = tokenize_topic(topic)
    content_indexes = [
        index for index, word in enumerate(tokens) if word.lower() not in FUNCTION_WORDS or is_acronym(word)
    ]
    if not content_indexes:
        location = f" in its part “{topic}”" if full_name and full_name.strip() != topic else ""
        raise GistError(
            f"The topic name “{full_name or topic}” has no content word{location}. "
            "Use a name such as “Topic Models”."
        )
    if len(content_indexes) > MAX_WORDS:
        raise GistError(
            f"The topic name has {len(content_indexes)} content words; shorten it to at most {MAX_WORDS}, "
            "and give the long text as the topic's description."
        )

    words = tuple(build_inflection_pattern(tokens[index]) for index in content_indexes)
    acronyms = tuple(
        (_build_initials_pattern(tokens[first : last + 1]), slice(start, stop + 1))
        for (start, first), (stop, last) in combinations(enumerate(content_indexes), 2)
        if MIN_ACRONYM_LENGTH <= last - first + 1 <= MAX_ACRONYM_LENGTH
    )
    # The last two words of each noun phrase, as "question generation" in "Neural Question Generation".
    compounds = tuple(
        (index, _build_compound_pattern(words[index], words[index + 1]))
        for index, position in enumerate(content_indexes)
        if position + 1 in content_indexes and position + 2 not in content_indexes
    )
    # One word may intervene, as in "object and face detection".
    return TopicPatterns(words, r"\w*[\s-]*(?:\w+[\s-]+)?".join(words), acronyms, compounds)


def _build_compound_pattern(modifier: str, head: str) -> str:
    """Match "question generation", "question-answer generation" and "generates diverse questions"."""
    return rf"{modifier}\w*[\s-]*(?:\w+[\s-]+)?{head}|{head}\w*[\s-]+(?:\w+[\s-]+){{0,2}}{modifier}"


def _build_initials_pattern(words: list[str]) -> str:
    variants = generate_acronyms(words)
    return "|".join(
        build_acronym_pattern(variant) for variant in variants if len(variant) >= MIN_ACRONYM_LENGTH
    )
