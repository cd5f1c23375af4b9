"""Stop lists of general English and scholarly words. None contains a term of a research field."""

from gist.text import word_classes
from gist.text.inflection import inflect_verb


def make_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


CORE_PREPOSITIONS = make_word_set("for from in of on with")
_COMMON_PREPOSITIONS = CORE_PREPOSITIONS | make_word_set("against at by via")

FUNCTION_WORDS = make_word_set(
    """a about also an and any are as at be been being between both but by can could do does for from had
    has have how i if in into is it its me more most my of on or other our over s so some such than that the
    their them then there these they this those through to under up us using via was we were what when where
    whether which while who why will with within would you"""
)
"""The general stop list. Stored search indexes depend on it."""

ACRONYM_STOP_WORDS = CORE_PREPOSITIONS | make_word_set("a and the to")
"""Words of a long form that contribute no initial to its acronym."""

HEAD_PREPOSITIONS = _COMMON_PREPOSITIONS | {"to"}
"""Prepositions that follow the head word of a term. The placement ranker is trained with them."""

EXTRACTION_STOP_WORDS = frozenset(
    word
    for word, word_class in word_classes.CLASS_BY_WORD.items()
    if word_class in word_classes.PREPOSITIONS or word_class in ("the", "article", "and")
)
"""Prepositions, articles and conjunctions. The local extractor is trained with them."""

# Concept names. The integration networks are trained with these lists.
NAME_PREPOSITIONS = _COMMON_PREPOSITIONS | make_word_set("across as during into over through under using")
NAME_FUNCTION_WORDS = NAME_PREPOSITIONS | make_word_set(
    "a an and or the their its to based driven related type"
)
METHOD_NOUNS = make_word_set("approach method methodology strategy technique scheme solution")
FILLER_NOUNS = METHOD_NOUNS | make_word_set(
    "algorithm framework mechanism paradigm research study task variant work"
)
TRAILING_FILLER_NOUNS = make_word_set("model system")  # "model compression" needs its first word
GENERIC_NAME_WORDS = make_word_set(
    "advanced improvement model network design component understanding downstream general generic basic"
)

# Noun phrases in titles and abstracts.
_FILLER_WORDS = make_word_set(
    """across after again against all almost along among around because before behind below better best
    beyond down during each either even every few further good he here his her however just less let like
    made many may might much must neither never new no nor not novel now off often once one only onto out
    own per really rather same several shall she should simple since still thus too toward towards two three
    unlike until upon various versus very vs well without yet your did done effective based existing
    different recent previous common ever used proposed presented introduced compared provided required
    needed"""
)
_COMMON_VERBS = make_word_set(
    """accelerate achieve address allow analyse analyze apply assess assist augment benefit boost bridge
    build characterize combine compare create detect develop discover elicit enable enhance evaluate examine
    explain exploit explore extend extract facilitate find foster generate get give help identify improve
    incorporate integrate interpret introduce investigate leverage make meet mitigate need obtain outperform
    overcome perform predict present preserve propose provide quantify reduce require rethink reveal revisit
    show solve take tell translate unveil use utilize"""
)
PHRASE_BOUNDARY_WORDS = FUNCTION_WORDS.union(_FILLER_WORDS, *(inflect_verb(v)[:-1] for v in _COMMON_VERBS))
"""Words that are never part of a noun phrase. Participles can be: "augmented reality"."""

EVALUATIVE_WORDS = make_word_set(
    """accurate additional addressing advanced alternative basic better broad challenging common competitive
    comprehensive current different effective enhanced excellent existing extensive general good
    high-quality important improved initial key main modern new novel original other popular powerful
    previous promising recent rigorous significant simple simply specific standard state-of-the-art strong
    superior thorough underlying useful various"""
)
"""Words that judge or point at a thing, and so never open the name of a category."""

GENERIC_HEAD_NOUNS = make_word_set(
    """approach method framework study case paper work result way technique perspective insight
    investigation lesson look role impact effect problem challenge issue part step survey review overview
    experiment improvement performance solution scheme strategy setting scenario number set type level
    aspect influence reason probe world existence opportunity consideration implication finding"""
)
"""Singular nouns that add no information at the end of a phrase."""

GENERIC_NOUNS = make_word_set(
    """analysis model modeling modelling system data task learning network information application tool
    process processing design generation detection prediction representation understanding feature structure
    algorithm research domain context space quality control support efficiency estimation recognition
    extraction identification selection training exploration view value time user state source content form
    order environment architecture researcher implementation pattern dynamic error constraint assessment
    completion document article output input example sample component property factor practice concept goal
    condition expression sentence attribute reading"""
)
"""Singular nouns that name a subject only together with a more specific word."""
