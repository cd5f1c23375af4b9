"""Broader names that occur only as suffixes of narrower ones: "pruning" in "structured pruning"."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gist.integration.name_parsing import NameParser, is_simple_phrase
from gist.integration.resolution import Name
from gist.text.keys import make_name_key

# A suffix that follows one word more often than this is part of a fixed phrase: "question answering".
_MAX_PREDECESSOR_FRACTION = 0.6


def find_implied_names(names: Iterable[Name], parser: NameParser) -> list[str]:
    """Return the suffixes that are common to at least two different `names` from two papers."""
    names_by_suffix: dict[str, list[tuple[str, Name]]] = defaultdict(list)
    for name in names:
        if is_simple_phrase(name.qualified_name):
            words = name.qualified_name.split()
            for start in range(1, len(words)):
                suffix = " ".join(words[start:])
                names_by_suffix[make_name_key(suffix)].append((suffix, name))
    implied_names = []
    for matches in names_by_suffix.values():
        suffix = matches[0][0]
        parsed = parser.parse(suffix)
        narrower = {parser.parse(name.qualified_name).non_topic_stems for _, name in matches} - {
            parsed.non_topic_stems
        }
        papers = set().union(*(name.papers for _, name in matches))
        predecessor_counts = Counter(
            make_name_key(name.qualified_name.split()[-1 - len(part.split())]) for part, name in matches
        )
        is_standalone = max(predecessor_counts.values()) <= _MAX_PREDECESSOR_FRACTION * len(matches)
        if (
            is_standalone
            and len(narrower) > 1
            and len(papers) > 1
            and not (parsed.is_generic or parsed.is_topic)
        ):
            implied_names.append(suffix[0].upper() + suffix[1:])
    return implied_names
