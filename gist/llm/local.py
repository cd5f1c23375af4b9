"""An in-process Hugging Face chat model, with greedy decoding constrained to the schema."""

import copy
import threading
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from gist.embeddings.model_files import load_pretrained
from gist.errors import GistError
from gist.llm.protocol import CallError, ChatRequest, Request, Response, ScoringRequest, Usage

# Fixed whitespace lets the grammar emit the JSON punctuation itself, several tokens per pass.
_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_TEXT_PLACEHOLDER = "GIST_TEXT_MARK"

PromptParts = tuple[tuple[int, ...], ...]  # token ids


class LocalModel:
    concurrency = 1

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._get_prefix_cache = lru_cache(maxsize=4)(self._compute_prefix_cache)

    def get_max_usage(self, request: Request) -> Usage:
        _ = self._network  # a model that cannot be loaded fails here, before anything is reserved
        if isinstance(request, ChatRequest):
            return Usage(sum(map(len, self._tokenize_chat(request))), request.max_tokens)
        return Usage(sum(len(self._tokenize_text(text)) for text in (request.context, *request.texts)) + 1)

    def call(self, request: Request) -> Response:
        max_usage = self.get_max_usage(request)
        context_length = getattr(self._network.config, "max_position_embeddings", None)
        if context_length and max_usage.total_tokens > context_length:
            raise CallError(
                f"The context length of {self._name} is {context_length:,} tokens, and this call may need "
                f"{max_usage.total_tokens:,}. Lower max_passage_tokens or max_reply_tokens."
            )
        with self._lock, torch.inference_mode():
            if isinstance(request, ChatRequest):
                return self._complete_chat(request)
            return Response(max_usage, log_probabilities=self._score_texts(request))

    def _complete_chat(self, request: ChatRequest) -> Response:
        parts = self._tokenize_chat(request)
        cache, pending = copy.deepcopy(self._get_prefix_cache(parts[:-1])), list(parts[-1])
        grammar = LLMatcher.grammar_from_json_schema(dict(request.schema), overrides=_JSON_STYLE)
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        generated: list[int] = []
        while not matcher.is_stopped() and len(generated) < request.max_tokens:
            forced = matcher.compute_ff_bytes()
            tokens = self._vocabulary.tokenize_bytes(forced) if forced.endswith(b"}") else []
            if not (tokens := tokens or matcher.compute_ff_tokens()):
                logits = self._compute_logits([pending], cache)[0, -1].numpy()
                allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)] > 0
                tokens, pending = [int(np.where(allowed, logits[: len(allowed)], -np.inf).argmax())], []
            tokens = tokens[: request.max_tokens - len(generated)]
            matcher.consume_tokens(tokens)
            pending += tokens
            generated += tokens
        usage = Usage(sum(map(len, parts)), len(generated))
        if not matcher.is_accepting():
            return Response.create_truncated(usage)
        return Response(usage, self._tokenizer.decode(generated, skip_special_tokens=True))

    def _score_texts(self, request: ScoringRequest) -> tuple[float, ...]:
        """Run the context once, then all texts as one batch."""
        bos_token = self._tokenizer.bos_token_id
        *context, last_token = [bos_token or 0, *self._tokenize_text(request.context)]
        texts = [self._tokenize_text(text) for text in request.texts]
        cache = DynamicCache()
        self._compute_logits([context], cache)
        cache.batch_repeat_interleave(len(texts))
        width = max(map(len, texts))
        # Padding on the right is causally masked.
        rows = [[last_token, *text, *[last_token] * width][:width] for text in texts]
        log_probabilities = self._compute_logits(rows, cache, width).log_softmax(-1)
        return tuple(
            log_probabilities[row, range(len(text)), text].mean().item() for row, text in enumerate(texts)
        )

    def _compute_prefix_cache(self, parts: PromptParts) -> Any:
        """Run one forward pass per part, so that rounding is the same on a cache hit and on a miss."""
        cache = copy.deepcopy(self._get_prefix_cache(parts[:-1])) if parts[1:] else DynamicCache()
        self._compute_logits([list(parts[-1])], cache)
        return cache

    def _compute_logits(self, rows: list[list[int]], cache: Any, position_count: int = 1) -> torch.Tensor:
        """Return (len(rows), position_count, vocabulary) logits, and extend `cache`."""
        tokens = torch.tensor(rows, device=self._network.device)
        return self._network(tokens, cache=cache, logits_to_keep=position_count).logits.float().cpu()

    def _tokenize_chat(self, request: ChatRequest) -> PromptParts:
        """Return the tokens of the instructions, of the text if it has a suffix, and of the remainder."""
        if not self._tokenizer.chat_template:
            raise GistError(f"{self._name} has no chat template. Name an instruction-tuned model.")
        messages = [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": _TEXT_PLACEHOLDER},
        ]
        chat = self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        before, after = (
            self._tokenizer.encode(part, add_special_tokens=False) for part in chat.split(_TEXT_PLACEHOLDER)
        )
        *texts, last = (self._tokenize_text(text) for text in (request.text, request.suffix) if text)
        return tuple(map(tuple, [before, *texts, last + after]))

    def _tokenize_text(self, text: str) -> list[int]:
        """Tokenise `text`, treating any control token in it as plain text."""
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load_pretrained(AutoTokenizer)

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        from llguidance.hf import from_tokenizer

        return from_tokenizer(self._tokenizer)

    @cached_property
    def _network(self) -> Any:
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        # Without hardware for it, bfloat16 is several times slower than float32.
        supports_bfloat16 = device.type != "cpu" or torch.cpu._is_avx512_bf16_supported()
        dtype = torch.bfloat16 if supports_bfloat16 else torch.float32
        network = self._load_pretrained(AutoModelForCausalLM, dtype=dtype, use_safetensors=True)
        return network.to(device).eval()

    def _load_pretrained(self, auto_class: Any, **options: Any) -> Any:
        advice = (
            "Check the name or directory, that it has safetensors weights, and the network; it is "
            "downloaded from huggingface.co only once. For a model on a server, give the server's address."
        )
        return load_pretrained(partial(auto_class.from_pretrained, **options), self._name, advice)
