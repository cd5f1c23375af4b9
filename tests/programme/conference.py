"""A synthetic conference: four themes of six papers each. A paper id starts with its theme's letter."""

from gist.files import tables
from gist.programme.model import Submission

_TITLES = {
    "r": (
        "Coral reefs after marine heatwaves",
        "Bleaching of coral reefs in warm lagoons",
        "Restoring coral reefs with nursery fragments",
        "Fish communities on degraded coral reefs",
        "Ocean acidification and the growth of coral reefs",
        "Mapping coral reefs from underwater photographs",
    ),
    "m": (
        "Scribal hands in medieval manuscripts",
        "Dating medieval manuscripts by their parchment",
        "Marginal notes in medieval manuscripts from Irish monasteries",
        "Pigments of illuminated medieval manuscripts",
        "The binding of medieval manuscripts",
        "Palimpsests among Latin medieval manuscripts",
    ),
    "b": (
        "Solid electrolytes for lithium batteries",
        "Dendrite growth in lithium batteries",
        "Recycling cathodes of lithium batteries",
        "Fast charging of lithium batteries",
        "Silicon anodes for lithium batteries",
        "Thermal runaway in lithium batteries",
    ),
    "p": (
        "Monetary policy and inflation expectations",
        "Bank lending under tight monetary policy",
        "Monetary policy at negative interest rates",
        "Exchange rates and monetary policy in small economies",
        "House prices and monetary policy",
        "Central bank statements on monetary policy",
    ),
}
THEMES = {"r": "Coral Reefs", "m": "Medieval Manuscripts", "b": "Lithium Batteries", "p": "Monetary Policy"}
PAPERS = [
    Submission(f"{theme}{number}", title, authors=(f"Ann {theme.upper()}{'aeiouy'[number]}nd",))
    for theme, titles in _TITLES.items()
    for number, title in enumerate(titles)
]


def serialize_csv(papers=PAPERS):
    return tables.write_csv([("ID", "Title", "Authors"), *((p.id, p.title, *p.authors) for p in papers)])


def assert_invariants(programme):
    assert sorted(paper for session in programme.sessions for paper in session.papers) == sorted(
        programme.papers
    )
    assert len({session.name.casefold() for session in programme.sessions}) == len(programme.sessions)
    assert len({session.id for session in programme.sessions}) == len(programme.sessions)
    cells = [(session.slot, session.room) for session in programme.sessions if session.slot]
    assert len(set(cells)) == len(cells)
