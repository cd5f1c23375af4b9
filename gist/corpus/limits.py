"""Size and count limits of an import. Each is listed in docs/papers.md."""

from gist.errors import GistError

MB = 1_000_000

# Parse time and memory depend on the amount of markup, so markup has separate limits.
MAX_DOCUMENT_BYTES = 20 * MB  # HTML, XML, Markdown
MAX_DOCUMENT_TAGS = 500_000
MAX_MARKDOWN_LENGTH = 2_000_000  # characters, excluding embedded images
MAX_MARKDOWN_DELIMITERS = 100_000
PDF_TIMEOUT_SECONDS = 30
MAX_PDF_MEMORY_BYTES = 1_000 * MB
MAX_PDF_BYTES = 100 * MB
MAX_PDF_PAGES = 1_000
MAX_CATALOGUE_BYTES = 200 * MB  # formats that are loaded in full: JSON, BibTeX, RIS
MAX_JSON_DELIMITERS = 10_000_000
MAX_LINE_BYTES = 5 * MB  # JSON Lines files are streamed, so only a line is limited
MAX_ENTRY_BYTES = 1 * MB  # BibTeX, RIS
MAX_CONSECUTIVE_ERRORS = 10_000  # at this count, the rest of the file is skipped

MAX_ARCHIVE_FILES = 50_000
MAX_ARCHIVE_DEPTH = 3  # nesting depth, including gzip
MAX_EXPANSION_RATIO = 200  # decompressed bytes per compressed byte; about 4 for prose
EXPANSION_CHECK_MIN_BYTES = 10 * MB  # below this decompressed size, any ratio is allowed


MAX_ID_LENGTH = 300
MAX_TITLE_LENGTH = 1_000
MAX_ABSTRACT_LENGTH = 50_000
MAX_SECTION_LENGTH = 200_000


def check_count(count: int, max_count: int, unit: str) -> None:
    if count > max_count:
        raise GistError(
            f"The file has {count:,} {unit}, and the limit is {max_count:,}. Split or shorten it."
        )
