"""Build named sessions and tracks from accepted papers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.errors import GistError
from gist.programme.grouping import Matrix, partition_items
from gist.programme.guide import assign_to_guide
from gist.programme.model import MAX_PAPERS, Programme, Session, Shape, Submission
from gist.programme.naming import NameGenerator
from gist.programme.similarity import PaperSimilarity
from gist.programme.submissions import assign_missing_ids
from gist.progress import Progress, ignore_progress
from gist.taxonomy.model import Taxonomy


def build(
    papers: Sequence[Submission],
    shape: Shape,
    guide: Taxonomy | None = None,
    encoder: Encoder | None = None,
    progress: Progress = ignore_progress,
) -> Programme:
    """Partition `papers` into the sessions that `shape` specifies, without saving them."""
    if not 0 < len(papers) <= MAX_PAPERS:
        raise GistError(f"Invalid paper count {len(papers):,}: expected 1 to {MAX_PAPERS:,} papers.")
    shape.validate(len(papers))
    papers = assign_missing_ids(papers)
    empty = Programme({paper.id: paper for paper in papers}, (), shape.min_size, shape.max_size)
    return regroup_sessions(
        empty, PaperSimilarity(papers, encoder or get_default_encoder(), progress), shape, guide, progress
    )


def regroup_sessions(
    programme: Programme,
    similarity: PaperSimilarity,
    shape: Shape,
    guide: Taxonomy | None,
    progress: Progress = ignore_progress,
) -> Programme:
    """Rebuild the sessions of all papers outside pinned sessions. `shape.count` includes pinned sessions."""
    pinned = [session for session in programme.sessions if session.pinned]
    pinned_ids = {paper for session in pinned for paper in session.papers}
    unpinned_ids = [paper.id for paper in similarity.papers if paper.id not in pinned_ids]
    count = _count_unpinned_sessions(shape, len(pinned), len(unpinned_ids))

    assignment = assign_to_guide(similarity, guide, progress) if guide else None
    progress("Grouping the papers", 0, 0)
    affinity = similarity.compute_guided_affinity(assignment.weights) if assignment else similarity.affinity
    rows = similarity.get_rows(unpinned_ids)
    labels = partition_items(affinity[np.ix_(rows, rows)], count, shape.min_size, shape.max_size, shape.seed)
    groups = [[unpinned_ids[index] for index in np.flatnonzero(labels == label)] for label in range(count)]

    all_groups = [*groups, *(list(session.papers) for session in pinned)]
    track_count = shape.tracks or round(math.sqrt(shape.count))
    tracks = _cluster_tracks(similarity.compute_group_affinity(all_groups, affinity), track_count)
    namer = NameGenerator(similarity, assignment.labels if assignment else None)
    names = namer.choose_unique_names(groups, "Session", [session.name for session in pinned], progress)
    track_papers = [[paper for index in track for paper in all_groups[index]] for track in tracks]
    sessions, number = [], programme.get_next_session_number()
    track_names = namer.choose_unique_names(track_papers, "Track", progress=progress)
    for track, track_name in zip(tracks, track_names, strict=True):
        # A track that contains a pinned session keeps its existing name.
        track_name = next((pinned[index - count].track for index in track if index >= count), track_name)
        for index in track:
            if index < count:
                papers = _sort_by_centrality(groups[index], similarity)
                sessions.append(Session(f"S{number}", names[index], track_name, papers))
                number += 1
            else:
                sessions.append(pinned[index - count])
    return replace(
        programme,
        sessions=tuple(sessions),
        min_size=shape.min_size,
        max_size=shape.max_size,
        pinned_papers=programme.pinned_papers & pinned_ids,
    )


def _count_unpinned_sessions(shape: Shape, pinned_count: int, paper_count: int) -> int:
    if not paper_count:
        raise GistError("Cannot regroup: every session is pinned. Unpin at least one session.")
    if pinned_count and shape.count <= pinned_count:
        raise GistError(f"Invalid count={shape.count}: it must exceed the {pinned_count} pinned sessions.")
    shape.validate(paper_count, pinned_count)
    return shape.count - pinned_count


def _cluster_tracks(affinity: Matrix, count: int) -> list[list[int]]:
    """Return `count` Ward clusters of session indexes, largest first, with similar sessions adjacent."""
    if len(affinity) < 2:
        return [[0]]
    scales = np.sqrt(np.maximum(affinity.max(axis=1), 1e-3))
    distances = np.sqrt((1 - affinity / scales / scales[:, None]).clip(0))
    tree = hierarchy.linkage(squareform(distances, checks=False), "ward")
    labels = hierarchy.cut_tree(tree, count).ravel()
    tracks: dict[int, list[int]] = {}
    for session in hierarchy.leaves_list(tree):
        tracks.setdefault(labels[session], []).append(int(session))
    return sorted(tracks.values(), key=len, reverse=True)


def _sort_by_centrality(papers: list[str], similarity: PaperSimilarity) -> tuple[str, ...]:
    """Sort `papers` by their total affinity to each other, highest first."""
    rows = similarity.get_rows(papers)
    centrality = similarity.affinity[np.ix_(rows, rows)].sum(axis=1)
    return tuple(papers[index] for index in np.argsort(-centrality, kind="stable"))
