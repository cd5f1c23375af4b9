"""OBO ontologies: `is_a` relations become edges, and other relationships become annotations."""

import io
import re
from pathlib import Path

import obonet

from gist.errors import GistError
from gist.files.decoding import decode_text
from gist.interchange.taxonomy_builder import TaxonomyBuilder
from gist.interchange.vocabulary import URI_KIND, escape_uri
from gist.taxonomy.model import Concept
from gist.text.cleaning import to_single_line

_PURL = "http://purl.obolibrary.org/obo/"
_COMMENT = "http://www.w3.org/2000/01/rdf-schema#comment"
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)')
_ESCAPE = re.compile(r"\\(.)")
_MAX_LINE_LENGTH = 20_000


def read_file(path: Path) -> TaxonomyBuilder:
    try:
        graph = obonet.read_obo(io.StringIO(_normalize_stanzas(decode_text(path.read_bytes()))))
    except KeyError:
        raise GistError("a [Term] stanza has no id.") from None
    except ValueError as error:
        raise GistError(f"the file is not valid OBO ({to_single_line(str(error))[:200]}).") from None
    prefixes = {
        words[0]: words[1] for line in graph.graph.get("idspace", []) if len(words := line.split()) > 1
    }

    def expand_uri(key: str) -> str:
        prefix, _, local_id = key.partition(":")
        uri = prefixes[prefix] + local_id if prefix in prefixes else _PURL + key.replace(":", "_")
        return escape_uri(key if "://" in key else uri)

    titles = [value for value in graph.graph.get("property_value", []) if re.match(r"\S*title\s", value)]
    builder = TaxonomyBuilder(_unquote_value(titles[0]) if titles else path.stem)
    parents = {parent for _, parent, kind in graph.edges(keys=True) if kind == "is_a"}
    for key, term in graph.nodes(data=True):
        relations = list(graph.out_edges(key, keys=True))
        if not (term or relations or key in parents):
            continue  # a reference to a term of another ontology
        annotations = []
        for _, target, kind in relations:
            if kind == "is_a":
                builder.add_edge(target, key)
            else:
                annotations.append((expand_uri(kind), expand_uri(target), URI_KIND))
        if comment := to_single_line(_unescape_value(term.get("comment", ""))):
            annotations.append((_COMMENT, comment, ""))
        synonyms = [text for tag, texts in term.items() if tag.endswith("synonym") for text in texts]
        builder.add_concept(
            Concept(
                id=key,
                label=_unescape_value(term.get("name") or key),
                synonyms=tuple(map(_unquote_value, synonyms)),
                definition=_unquote_value(term.get("def", "")),
                uri=expand_uri(key),
                annotations=tuple(sorted(annotations)),
            )
        )
    return builder


def _normalize_stanzas(text: str) -> str:
    """Put one blank line before each stanza and none inside it, which obonet requires."""
    lines = ["ontology: unnamed"]  # obonet warns if this header is missing
    for number, line in enumerate(map(to_single_line, text.split("\n")), start=1):
        if len(line) > _MAX_LINE_LENGTH:
            raise GistError(f"line {number} is over {_MAX_LINE_LENGTH:,} characters long.")
        if line:
            lines.append(f"\n{line}" if line.startswith("[") else line)
    return "\n".join(lines)


def _unquote_value(value: str) -> str:
    return _unescape_value(match[1] if (match := _QUOTED.search(value)) else value)


def _unescape_value(value: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "ntW" else match[1], value)
