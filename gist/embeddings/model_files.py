"""Pretrained model files: downloaded once, at a fixed revision, then read with no network access."""

import hashlib
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

from gist.errors import GistError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
SCORING_ENCODER = "sentence-transformers/all-mpnet-base-v2"
PINNED_REVISIONS = {
    DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9",
    SCORING_ENCODER: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
}


def split_revision(model: str) -> tuple[str, str | None]:
    """Split `model`, which is NAME, NAME@REVISION or a directory, into its source and its revision."""
    if Path(model).is_dir():
        return model, None
    name, _, revision = model.partition("@")
    return name, revision or PINNED_REVISIONS.get(name)


def find_model_file(model: str, *file_names: str) -> Path:
    """Return the first of `file_names` that `model` has. Download only if none of them is cached."""
    if Path(model).is_dir():
        paths = [Path(model, file_name) for file_name in file_names]
        if not any(path.is_file() for path in paths):
            raise GistError(f"The model directory {model} has no file {' or '.join(file_names)}.")
        return next(path for path in paths if path.is_file())

    from huggingface_hub import try_to_load_from_cache

    name, revision = split_revision(model)
    try:
        cached = (try_to_load_from_cache(name, file_name, revision=revision) for file_name in file_names)
        path = next((path for path in cached if isinstance(path, str)), None)
        return Path(path or _download_first_existing(name, revision, file_names))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise GistError(
            f"Could not download the model {model} from huggingface.co ({type(error).__name__}). "
            "Check the model's name and the network; it is needed only once. "
            "Without a network, copy the Hugging Face cache from another machine and set HF_HOME to it."
        ) from error


def _download_first_existing(name: str, revision: str | None, file_names: Sequence[str]) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    for file_name in file_names[:-1]:
        try:
            get_hf_file_metadata(hf_hub_url(name, file_name, revision=revision))
        except HfHubHTTPError as error:
            if error.response.status_code != HTTPStatus.NOT_FOUND:
                raise
        else:
            return hf_hub_download(name, file_name, revision=revision)
    return hf_hub_download(name, file_names[-1], revision=revision)


def load_pretrained[Model](load: Callable[..., Model], model: str, advice: str) -> Model:
    """Call `load`, a Hugging Face loader, on the cached `model`, or download it. Never run remote code."""
    from transformers import logging

    logging.disable_progress_bar()
    name, revision = split_revision(model)
    for local_files_only in (True, False):
        try:
            return load(name, revision=revision, local_files_only=local_files_only, trust_remote_code=False)
        except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
            cause = error
    raise GistError(f"Could not load the model {model} ({type(cause).__name__}). {advice}") from cause


def hash_files(paths: Sequence[Path]) -> str:
    """Return one SHA-256 digest of the contents of `paths`, in order."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
