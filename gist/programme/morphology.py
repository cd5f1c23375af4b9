"""English morphology and capitalisation for session names."""

import math
import re

from gist.text.lexicon import LOG_COUNT_SCALE, load_lexicon
from gist.text.stop_words import FUNCTION_WORDS

NON_NOUN_SUFFIX = re.compile(
    r"(?:[^e]ed|ous|[ai]ble|less|ical|ional|ural|ual|ally|...izes?|ify|^\d+d"
    r"|-(?:based|aware|driven|free|level|scale|wise|specific|centric|shot|art|end|resource|time|world))$"
)
"""Lower-case suffixes of adjectives, adverbs and verbs."""


def pluralize_count_noun(noun: str) -> str:
    """Return the plural of `noun` if the plural is frequent in the lexicon: "network" gives "networks"."""
    lexicon, lower = load_lexicon(), noun.lower()
    singular_count, plural_count = lexicon.get_log_count(lower), lexicon.get_log_count(f"{lower}s")
    is_countable = plural_count > 0 and (singular_count - plural_count) * LOG_COUNT_SCALE < math.log(2.2)
    return f"{noun}s" if is_countable and not lower.endswith(("ion", "ing", "nce", "ment")) else noun


def to_title_case(text: str) -> str:
    """Convert `text` to title case, preserving acronyms and other content words that contain a capital."""

    def capitalize_word(match: re.Match[str]) -> str:
        word = match[0]
        if match.start() and word.lower() in FUNCTION_WORDS and not word.isupper():
            return word.lower()
        return word.capitalize() if word.islower() else word

    return re.sub(r"[^\W_][\w'’]*", capitalize_word, text)
