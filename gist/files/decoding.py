"""Strict UTF-8 decoding, for every text file that GIST reads."""

from gist.errors import GistError


class DecodingError(GistError):
    def __init__(self, error: UnicodeDecodeError) -> None:
        super().__init__(f"It is not UTF-8 text (byte {error.start:,}). Save it as UTF-8.")
        self.line_number = error.object.count(b"\n", 0, error.start) + 1


def decode_text(data: bytes) -> str:
    """Return `data` as text, with no byte order mark and with LF line endings. Raise `DecodingError`."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise DecodingError(error) from None
