"""A programme's versions in the store, and its papers' vectors."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Vectors
from gist.programme.model import Move, Programme, Session, Submission
from gist.programme.values import Version
from gist.project.repositories.row_mapping import RowMapping
from storage import programmes
from storage.database import Cursor, Database
from storage.rows import find_row, find_rows, insert_rows

_VERSION = RowMapping(Version, "number undoes_to created summary notes")
_SESSION = RowMapping(Session, "id name track papers slot room", renamed={"is_pinned": "pinned"})
_SUBMISSION = RowMapping(Submission, "id title abstract authors keywords")
_MOVE = RowMapping(Move, "paper title source target")


def insert_programme(cursor: Cursor, programme_id: str, name: str, version: Version) -> None:
    insert_rows(cursor, "programmes", [{"id": programme_id, "name": name, "created": version.created}])
    save_version(cursor, programme_id, version, None)


def load_version(cursor: Cursor, programme_id: str, number: int) -> Version | None:
    if (row := find_row(cursor, "programme_versions", programme=programme_id, number=number)) is None:
        return None
    papers = {r["id"]: _SUBMISSION.from_row(r) for r in programmes.list_papers(cursor, programme_id, number)}
    session_rows, move_rows = (
        find_rows(cursor, table, order_by="position", programme=programme_id, version=number)
        for table in ("programme_sessions", "programme_moves")
    )
    sessions = tuple(map(_SESSION.from_row, session_rows))
    programme = Programme(
        {paper_id: papers[paper_id] for session in sessions for paper_id in session.papers},
        sessions,
        row["min_size"],
        row["max_size"],
        frozenset(row["pinned_papers"]),
        tuple(row["slots"]),
        tuple(row["rooms"]),
    )
    return _VERSION.from_row(row, programme=programme, moves=tuple(map(_MOVE.from_row, move_rows)))


def save_version(cursor: Cursor, programme_id: str, version: Version, previous: Programme | None) -> None:
    """Insert `version`, with only the papers that differ from those of `previous`."""
    programme = version.programme
    row = _VERSION.to_row(version) | {
        "programme": programme_id,
        "min_size": programme.min_size,
        "max_size": min(programme.max_size, programmes.MAX_INTEGER),
        "slots": programme.slots,
        "rooms": programme.rooms,
        "pinned_papers": sorted(programme.pinned_papers),
    }
    sessions, moves = map(_SESSION.to_row, programme.sessions), map(_MOVE.to_row, version.moves)
    papers = (
        paper for id, paper in programme.papers.items() if not previous or previous.papers.get(id) != paper
    )
    programmes.insert_version(cursor, row, sessions, moves, map(_SUBMISSION.to_row, papers))


class ProgrammeEncoder(CachingEncoder):
    """Stores a programme's vectors with it, so that an edit does not encode every paper again."""

    def __init__(self, encoder: Encoder, database: Database, programme_id: str) -> None:
        self._vector_store = _ProgrammeVectorStore(database, programme_id, encoder.name)
        super().__init__(encoder, self._vector_store)

    def save_vectors(self, cursor: Cursor, programme: Programme) -> None:
        """Write the papers' new vectors. Phrases and concepts are short, and cheap to encode again."""
        texts = (text for paper in programme.papers.values() for text in (paper.title, paper.summary))
        self._vector_store.flush_vectors(cursor, texts)


class _ProgrammeVectorStore:
    """An `EmbeddingStore` that buffers writes, so that they join the transaction of a version."""

    def __init__(self, database: Database, programme_id: str, encoder_name: str) -> None:
        self._database, self._owner = database, {"programme": programme_id, "encoder": encoder_name}
        self._pending_vectors: dict[str, bytes] = {}

    @cached_property
    def _stored_vectors(self) -> dict[str, bytes]:
        with self._database.read() as cursor:
            rows = find_rows(cursor, "programme_vectors", **self._owner)
        return {row["digest"]: row["vector"] for row in rows}

    def load_vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        return {
            text: np.frombuffer(data, "<f4")
            for text in texts
            if (data := self._stored_vectors.get(_hash_text(text)))
        }

    def save_vectors(self, vectors: Mapping[str, Vectors]) -> None:
        self._pending_vectors |= {
            _hash_text(text): vector.astype("<f4").tobytes() for text, vector in vectors.items()
        }

    def flush_vectors(self, cursor: Cursor, texts: Iterable[str]) -> None:
        if self._pending_vectors:
            keys = sorted(self._pending_vectors.keys() & map(_hash_text, texts))
            rows = [self._owner | {"digest": key, "vector": self._pending_vectors[key]} for key in keys]
            insert_rows(cursor, "programme_vectors", rows)
            self._stored_vectors.update({key: self._pending_vectors.pop(key) for key in keys})


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
