"""Rule-based English inflection."""


def singularize(word: str) -> str:
    """Remove a plural ending from a lower-case `word`.

    The result is for keys, not for display ("bias" gives "bia"). Concept ids depend on it: do not change it.
    """
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "ches", "shes", "xes")) else word[:-1]


def inflect_verb(verb: str) -> list[str]:
    """Return the regular forms of `verb`: base, third person, gerund and past."""
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return [verb, verb[:-1] + "ies", verb + "ing", verb[:-1] + "ied"]
    third_person = verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")
    stem = verb.removesuffix("e")
    return [verb, third_person, stem + "ing", stem + "ed"]
