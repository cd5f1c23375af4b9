"""Build an `Overview` (tracks, sessions and papers) of a taxonomy or a programme."""

from collections.abc import Callable, Iterable, Sequence

from gist.corpus.paper import Paper
from gist.programme.model import Programme, Submission
from gist.programme.values import Overview, SessionView
from gist.taxonomy.model import Taxonomy

UNASSIGNED_LABEL = "Unfiled papers"


def build_programme_overview(programme: Programme) -> Overview:
    views = (
        SessionView(s.id, track, s.name, tuple(map(programme.get_paper, s.papers)), s.slot, s.room, s.pinned)
        for track, sessions in programme.tracks.items()
        for s in sessions
    )
    return Overview(tuple(views))


def build_taxonomy_overview(
    taxonomy: Taxonomy, get_paper_ids: Callable[[str], Sequence[str]], papers: Iterable[Paper]
) -> Overview:
    """Present the root's children as tracks and their children as sessions, largest first.

    `get_paper_ids` returns the papers of a concept and its descendants. A track's papers that are in none of
    its sessions form an extra session, as do the papers in no track.
    """
    submissions = {p.id: Submission(p.id, p.title, p.abstract, tuple(p.authors)) for p in papers}

    def list_children_by_size(parent: str) -> list[tuple[str, Sequence[str]]]:
        children = [(child, get_paper_ids(child)) for child in taxonomy.children[parent]]
        return sorted(children, key=lambda pair: -len(pair[1]))

    groups = []

    def add_group(path: Sequence[str], track: str, name: str, ids: Iterable[str]) -> None:
        if members := tuple(submissions[paper] for paper in ids if paper in submissions):
            groups.append(SessionView("/".join(path), track, name, members, concept=path[-1]))

    track_paper_ids: set[str] = set()
    for track, ids in list_children_by_size(taxonomy.root):
        title, sessions = taxonomy.label(track), list_children_by_size(track)
        for session, members in sessions:
            add_group((track, session), title, taxonomy.label(session), members)
        session_paper_ids = {paper for _, members in sessions for paper in members}
        general_ids = (paper for paper in ids if paper not in session_paper_ids)
        add_group([track], title, f"{title}, general" if sessions else title, general_ids)
        track_paper_ids.update(ids)
    unassigned_ids = (paper for paper in submissions if paper not in track_paper_ids)
    add_group([taxonomy.root], UNASSIGNED_LABEL, UNASSIGNED_LABEL, unassigned_ids)
    return Overview(tuple(groups))
