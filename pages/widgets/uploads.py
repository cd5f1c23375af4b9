"""File uploaders, and uploads as temporary files for readers that take paths."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gist.errors import GistError
from gist.project.inputs import FileKind, get_file_limits

_UNSAFE_NAME_CHARACTERS = re.compile(r'[\x00-\x1f/\\:*?"<>|]')


def show_uploader(label: str, kind: FileKind, **options: Any) -> UploadedFile | None:
    """Show an uploader with the suffixes and the size limit of `kind`."""
    suffixes, max_bytes = get_file_limits(kind)
    return st.file_uploader(label, suffixes, max_upload_size=max_bytes // 10**6, **options)


def open_optional_upload(upload: UploadedFile | None) -> AbstractContextManager[Path | None]:
    return open_as_temporary_file(upload) if upload else nullcontext()


@contextmanager
def open_as_temporary_file(upload: UploadedFile) -> Iterator[Path]:
    """Yield a temporary file named after `upload`. In a job, enter this inside the job's function."""
    with tempfile.TemporaryDirectory(prefix="gist-") as directory:
        path = Path(directory) / (_UNSAFE_NAME_CHARACTERS.sub("_", upload.name)[-60:].strip(". ") or "upload")
        path.write_bytes(upload.getvalue())
        try:
            yield path
        except GistError as error:
            raise GistError(str(error).replace(str(path), upload.name)) from error
