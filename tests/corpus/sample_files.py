"""A synthetic paper in every supported format."""

import io
import json
import zlib

from gist.corpus.files import read_paths
from gist.files.tables import write_csv, write_xlsx
from gist.progress import ignore_progress

PROSE = "Lichens on old walls have been counted in many ways over the years, by many people"


def build_pdf(lines, content=None):
    """Return a one-page PDF of (text, size, is_bold) `lines`, or of the compressed stream `content`."""
    y, commands = 780, []
    for text, size, is_bold in lines:
        y -= 26 if size > 10 else 12
        commands.append(f"BT /F{int(is_bold)} {size} Tf 60 {y} Td ({text}) Tj ET")
    stream = content or zlib.compress("\n".join(commands).encode())
    font = "/F{} << /Type /Font /Subtype /Type1 /BaseFont /Times-{} >>".format
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R "
        b"/Resources << /Font << %s >> >> >>" % f"{font(0, 'Roman')} {font(1, 'Bold')}".encode(),
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, start=1))
    return b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF"


def build_paper_pdf(section=PROSE):
    return build_pdf(
        [
            ("Counting Lichens on Old Walls", 17, True),
            ("Abstract", 12, True),
            ("We count the lichens on the walls of one town, and find more than we had hoped.", 10, False),
            ("1 Introduction", 12, True),
            *[(f"{PROSE}.", 10, False)] * 3,
            ("2 Related Work", 12, True),
            ("2.1 Field surveys", 11, True),
            (f"{section} and experi-", 10, False),
            ("ments [1].", 10, False),
            ("Figure 1: A wall with its lichens, seen from the other side of the street at noon.", 8, False),
            ("3 Method", 12, True),
            (f"{PROSE}, and now by us.", 10, False),
        ]
    )


def build_encrypted_pdf():
    key = b"<%s>" % (b"ab" * 32)
    encryption = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O %s /U %s >> /ID [<00> <00>]" % (key, key)
    return build_paper_pdf().replace(b"/Root 1 0 R", b"/Root 1 0 R " + encryption)


TITLE = "Counting Lichens on Old Walls"
ABSTRACT = "We count the lichens on the walls of one town, and find more than we had hoped."
SECTION = f"### Field surveys\n\n{PROSE} and experiments [1]."
_BODY = SECTION.partition("\n\n")[2]

MARKDOWN = f"""---
date: 2021-03-15
authors: [Zoë Moss, Ivo Fern]
---

# {TITLE}

## Abstract

{ABSTRACT}

## 1 Introduction

{PROSE}.

## 2 Related Work

### 2.1 Field surveys

{_BODY}

Figure 1: A wall.

## 3 Method

We go on.
"""
HTML = f"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>{TITLE}</title></head>
<body><article class="ltx_document">
<h1 class="ltx_title ltx_title_document">{TITLE}</h1>
<div class="ltx_authors"><span class="ltx_personname">Zoë Moss<sup>1</sup>, Ivo Fern<br>Wall Lab</span></div>
<div class="ltx_dates">(March 15, 2021)</div>
<div class="ltx_abstract"><h6>Abstract</h6><p class="ltx_p">{ABSTRACT}</p></div>
<section class="ltx_section"><h2><span class="ltx_tag">1 </span>Introduction</h2><p>{PROSE}.</p></section>
<section class="ltx_section"><h2><span class="ltx_tag">2 </span>Related Work</h2>
<section class="ltx_subsection"><h3><span class="ltx_tag">2.1 </span>Field surveys</h3>
<p class="ltx_p">{_BODY}<span class="ltx_note">A footnote.</span></p>
<figure class="ltx_figure"><figcaption><p>A wall.</p></figcaption></figure></section></section>
<section class="ltx_section"><h2><span class="ltx_tag">3 </span>Method</h2><p>We go on.</p></section>
</article></body></html>
"""
TEI = f"""<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>{TITLE}</title></titleStmt>
<publicationStmt><date when="2021-03-15"/></publicationStmt><sourceDesc>
<author><persName><forename>Zoë</forename><surname>Moss</surname></persName></author>
<author><persName><forename>Ivo</forename><surname>Fern</surname></persName></author>
</sourceDesc></fileDesc><profileDesc><abstract><p>{ABSTRACT}</p></abstract></profileDesc></teiHeader>
<text><body><div><head n="1">Introduction</head><p>{PROSE}.</p></div>
<div><head n="2">Related Work</head></div>
<div><head n="2.1">Field surveys</head><p>{_BODY}</p></div>
<div><head n="3">Method</head><p>We go on.</p></div></body></text></TEI>
"""
ATOM = f"""<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/2103.00001v2</id>
<title>{TITLE}</title><summary>{ABSTRACT}</summary><published>2021-03-15T10:00:00Z</published>
<author><name>Zoë Moss</name></author><author><name>Ivo Fern</name></author></entry></feed>
"""
BIBTEX = f"""@string{{third = "March"}}
@article{{moss2021,
  title = {{Counting {{L}}ichens on Old Walls}},
  author = {{Moss, Zo{{\\"e}} and Ivo Fern}},
  abstract = "{ABSTRACT}",
  year = 2021, month = third,
}}
"""
RIS = f"""TY  - JOUR
TI  - {TITLE}
AU  - Moss, Zoë
AU  - Fern, Ivo
AB  - {ABSTRACT}
PY  - 2021
DA  - 2021/03/15/
ER  -
"""
ROW = {
    "id": "w1",
    "title": TITLE,
    "abstract": ABSTRACT,
    "date": "2021-03-15",
    "authors": "Zoë Moss; Ivo Fern",
    "related_work": SECTION,
}
KAGGLE = {
    "id": "2103.00001",
    "title": TITLE.replace(" on ", " on\n  "),
    "abstract": f"  {ABSTRACT}\n",
    "update_date": "2023-01-01",
    "versions": [{"created": "Mon, 15 Mar 2021 10:00:00 GMT"}, {"created": "Sun, 1 Jan 2023 10:00:00 GMT"}],
    "authors_parsed": [["Moss", 'Zo\\"e', ""], ["Fern", "Ivo", ""]],
}


def to_json_lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def build_files():
    """Return the same paper in every format except PDF, keyed by file name."""
    table = [list(ROW), list(ROW.values())]
    return {
        "walls.md": MARKDOWN.encode(),
        "walls.html": HTML.encode(),
        "walls.tei.xml": TEI.encode(),
        "walls.atom": ATOM.encode(),
        "walls.bib": BIBTEX.encode(),
        "walls.ris": RIS.encode(),
        "walls.json": json.dumps({"papers": [ROW]}, indent=1).encode(),
        "walls.jsonl": to_json_lines(ROW),
        "kaggle.json": to_json_lines(KAGGLE),
        "walls.csv": write_csv(table),
        "walls.tsv": write_csv(table).replace(b'","', b'"\t"'),
        "walls.xlsx": write_xlsx({"Papers": table}),
    }


def read_file(name, data):
    """Return the records and issues of one file."""
    return list(
        read_paths([(name, io.BytesIO(data.encode() if isinstance(data, str) else data))], ignore_progress)
    )
