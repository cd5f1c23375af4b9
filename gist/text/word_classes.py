"""Classes of general English and scholarly words. None belongs to a research topic."""

from gist.text.inflection import inflect_verb

# Words of these classes end a noun phrase.
_CLOSED_CLASSES = {
    "article": "a an",
    "the": "the",
    "pronoun": "this these those such their its his her them it they itself themselves there here",
    "first_person": "we our ours us i my",
    "quantifier": "many several some various numerous most few multiple all any each every much more less "
    "different certain no plenty lot lots",
    "contrast": "other others another former latter either neither alternatively whereas while both",
    "number": "two three four five six",
    "ordinal": "one first second third fourth firstly secondly thirdly finally lastly",
    "be": "is are was were be been being",
    "have": "has have had having do does did",
    "modal": "can could may might must shall should will would cannot",
    "and": "and or & nor",
    "of": "of",
    "to": "to",
    "for": "for",
    "in": "in within",
    "on": "on upon",
    "into": "into",
    "as": "as",
    "instrumental": "by via through using",
    "with": "with without",
    "from": "from",
    "preposition": "at about above across after against along among amongst around before behind below "
    "between beyond during over under per since than toward towards until versus vs throughout despite due",
    "example": "including include includes included like e.g eg namely i.e ie example examples instance etc",
    "relative": "which that who whose whom where when what how why whether wherein whereby",
    "connective": "however but although though yet thus hence therefore so because if unless then not unlike "
    "instead rather nevertheless nonetheless thereby",
    "additive": "also moreover furthermore additionally besides meanwhile similarly further well "
    "respectively",
    "adverb": "recently currently previously traditionally initially subsequently later now already still "
    "often usually typically generally commonly widely mainly primarily broadly roughly mostly largely "
    "especially particularly specifically notably only just even very too always",
}

# Words of these classes may be part of a name.
_OPEN_CLASSES = {
    "method": "method methods approach approaches technique techniques strategy strategies scheme schemes "
    "solution solutions paradigm paradigms methodology methodologies ones variant variants",
    "model": "model models framework frameworks system systems algorithm algorithms architecture "
    "architectures mechanism mechanisms pipeline pipelines",
    "task": "task tasks application applications problem problems domain domains setting settings "
    "scenario scenarios field fields area areas",
    "work": "work works study studies research researches researchers literature paper papers effort efforts "
    "attempts authors survey surveys advances advancements progress developments review overview",
    "kind": "category categories type types class classes group groups family families line lines "
    "direction directions branch branches kind kinds stream streams aspects perspectives ways way forms",
    "divide": "divided categorized categorised classified grouped fall falls categorize classify divide "
    "distinguish split summarized comprise comprises encompass encompasses ranging spanning consists",
    "naming": "called termed known named dubbed referred refers so-called defined",
    "temporal": "recent existing previous prior early earlier current new novel related subsequent latest "
    "past aforementioned following follow-up concurrent pioneering emerging present proposed",
    "evaluative": "popular common prominent promising important effective powerful notable representative "
    "typical main major mainstream dominant significant remarkable impressive great successful "
    "state-of-the-art advanced simple similar better best good superior key crucial critical extensive",
    "conventional": "traditional conventional classical classic standard modern vanilla",
    "outcome": "performance results result success accuracy quality ability abilities capability "
    "capabilities effectiveness improvement improvements potential challenge challenges issue issues "
    "limitation limitations interest years cost costs need lack number variety range idea goal gap",
    "structural": "background preliminaries preliminary introduction summary discussion conclusion "
    "motivation contribution contributions comparison positioning notation definition formulation "
    "difference differences ethics acknowledgements acknowledgments figure fig table section appendix "
    "equation eq",
}

_VERB_CLASSES = {
    "propose": "propose introduce present develop design devise suggest pioneer",
    "use": "use utilize utilise employ leverage adopt apply exploit incorporate integrate combine rely",
    "explore": "explore investigate examine focus address tackle aim seek attempt try consider target",
    "emerge": "emerge become gain attract receive remain",
    "show": "show demonstrate achieve outperform find reveal observe exhibit yield prove highlight",
    "act": "improve enhance reduce enable allow require provide involve extend make take offer suffer "
    "perform obtain ensure help lead struggle fail learn generate build construct create produce treat "
    "follow capture avoid overcome solve facilitate boost contain",
}
_IRREGULAR_VERB_FORMS = {
    "show": "shown found proven",
    "emerge": "became began begun grew grown came arose",
    "act": "made took taken led built gave brought",
}


CITATION, FORMULA, UNCLASSIFIED = "citation", "formula", "unclassified"
CLASS_BY_PUNCTUATION = dict.fromkeys(".?!", "sentence_end") | {",": "comma", ":": "colon", ";": "semicolon"}
CLASS_BY_PUNCTUATION |= {"(": "open_bracket", ")": "close_bracket", "—": "colon", "–": "colon", "-": "colon"}
SYMBOL, DIGITS, LIST_MARKER = "symbol", "digits", "list_marker"

CLASS_BY_WORD = {
    form: word_class
    for word_class, verbs in _VERB_CLASSES.items()
    for verb in verbs.split()
    for form in inflect_verb(verb)
    if form != "learning"
}
CLASS_BY_WORD |= {
    word: word_class
    for table in (_IRREGULAR_VERB_FORMS, _OPEN_CLASSES, _CLOSED_CLASSES)
    for word_class in table
    for word in table[word_class].split()
}

VERBS = frozenset(_VERB_CLASSES)
PUNCTUATION = frozenset({*CLASS_BY_PUNCTUATION.values(), SYMBOL})
BOUNDARIES = frozenset({*_CLOSED_CLASSES, *PUNCTUATION, CITATION, FORMULA, DIGITS, LIST_MARKER})
# The order of CLASSES is the column order of the extractor's one-hot features: do not change it.
_BOUNDARY_ORDER = """additive quantifier and article as be citation close_bracket colon comma contrast
digits example for formula from have in into list_marker connective symbol instrumental modal number of on
open_bracket ordinal preposition pronoun relative semicolon sentence_end the adverb to first_person with"""
CLASSES = (*_BOUNDARY_ORDER.split(), *_OPEN_CLASSES, *_VERB_CLASSES, UNCLASSIFIED)

PREPOSITIONS = frozenset({"of", "for", "in", "on", "with", "from", "instrumental", "preposition", "to"})
SEPARATORS = frozenset(
    {"comma", "and", "semicolon", CITATION, LIST_MARKER, "article", "the", "contrast", "additive"}
)
UNINFORMATIVE = frozenset(
    {"method", "work", "temporal", "evaluative", "kind", "structural"}
)  # add nothing to a name

# "To reduce the memory footprint" names memory footprint reduction.
_VERBS_BY_NOUN_SUFFIX = {
    "ion": "accelerate aggregate allocate annotate approximate attribute calibrate compress construct "
    "correct detect eliminate estimate evaluate extract generate inject integrate manipulate mitigate "
    "predict prevent propagate protect reconstruct reformulate select separate simulate translate validate",
    "ation": "adapt augment compute explore normalize optimize personalize preserve quantize regularize "
    "restore segment stabilize summarize transform visualize",
    "ment": "align assess enhance improve manage measure refine",
    "ing": "benchmark cache cluster edit filter fine-tune finetune merge monitor probe prune rank rerank "
    "rewrite sample scale share track train tune understand",
}
ACTION_NOUNS = {
    form: (verb if suffix == "ment" else verb.removesuffix("e")) + suffix
    for suffix, verbs in _VERBS_BY_NOUN_SUFFIX.items()
    for verb in verbs.split()
    for form in inflect_verb(verb)
}
ACTION_NOUNS |= {
    form: noun
    for verb, noun in (
        ("alleviate", "mitigation"),
        ("analyze", "analysis"),
        ("classify", "classification"),
        ("decompose", "decomposition"),
        ("expand", "expansion"),
        ("fuse", "fusion"),
        ("identify", "identification"),
        ("modify", "modification"),
        ("quantify", "quantification"),
        ("recognize", "recognition"),
        ("reduce", "reduction"),
        ("remove", "removal"),
        ("retrieve", "retrieval"),
        ("speed", "acceleration"),
        ("synthesize", "synthesis"),
        ("verify", "verification"),
    )
    for form in inflect_verb(verb)
}
