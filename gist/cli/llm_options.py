"""LLM options, shared by the commands that can call a model."""

from typing import Annotated, Any

import typer

Model = Annotated[
    str | None,
    typer.Option(
        "--model", help="A language model: its name at --address, or else a Hugging Face name, to run here."
    ),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        "--address",
        help="The model's OpenAI-compatible server. GIST_API_KEY is sent to it, "
        "unless GIST_API_BASE_URL names another.",
    ),
]
InputPrice = Annotated[float | None, typer.Option("--input-price", help="Dollars for a million tokens sent.")]
OutputPrice = Annotated[
    float | None, typer.Option("--output-price", help="Dollars for a million tokens written.")
]
MaxDollars = Annotated[
    float | None, typer.Option("--max-dollars", help="The most to spend in all. It needs both prices.")
]
RecheckServer = Annotated[
    bool, typer.Option("--recheck-server", help="Call a server again that exceeded the reply limit.")
]


def build_llm_changes(
    model: str | None,
    base_url: str | None,
    input_price: float | None,
    output_price: float | None,
    max_dollars: float | None,
) -> dict[str, Any]:
    """Return the options that are set, as changes keyed by dotted setting name.

    A `model` without a `base_url` selects the local backend and clears any previous base URL.
    """
    options = {
        "language.model": model,
        "language.input_price": input_price,
        "language.output_price": output_price,
        "max_dollars": max_dollars,
    }
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if model is not None or base_url is not None:
        changes |= {"language.address": base_url, "language.backend": "endpoint" if base_url else "local"}
    return changes
