"""Embeds the texts that a batch of ops needs, and scores items against a query by cosine similarity."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import islice
from math import hypot
from operator import mul
from typing import NamedTuple

from ..pregel.drivers import Procedure
from .base import IndexConfig, Op, PutOp, SearchOp, ensure_embeddings, get_text_at_path
from .base.records import item_value

_FLOAT_SIZE = 4


class Vectors(NamedTuple):
    """One vector for each of an item's texts, end to end, as little-endian 32-bit floats."""

    dims: int = 0
    packed: bytes = b""


class Embedded(NamedTuple):
    """The vectors that a batch needs, by the place of each op in it."""

    items: dict[int, Vectors]
    queries: dict[int, Sequence[float]]


class Index:
    def __init__(self, config: IndexConfig) -> None:
        self.embeddings = ensure_embeddings(config.get("embed"))
        self._paths = config.get("fields") or ["$"]

    def embed(self, ops: Sequence[Op]) -> Procedure[Embedded]:
        """All of the items' texts go to the model in one call, and each only once."""
        model, embedded = self.embeddings, Embedded({}, {})
        texts = {place: self._texts_of(op) for place, op in enumerate(ops) if isinstance(op, PutOp)}
        if distinct := list(dict.fromkeys(text for each in texts.values() for text in each)):
            vectors = yield model.embed_documents, model.aembed_documents, (distinct,)
            if len(vectors) != len(distinct):
                raise ValueError(f"The embedding function gave {len(vectors)} vectors for {len(distinct)} texts.")
            by_text = dict(zip(distinct, vectors, strict=True))
            embedded.items.update((at, _pack([by_text[text] for text in each])) for at, each in texts.items() if each)
        for place, op in enumerate(ops):
            if isinstance(op, SearchOp) and op.query:
                embedded.queries[place] = yield model.embed_query, model.aembed_query, (op.query,)
        return embedded

    def _texts_of(self, op: PutOp) -> list[str]:
        if op.value is None or op.index is False:
            return []
        value = item_value(op.value)
        paths = self._paths if op.index is None else op.index
        return [text for path in paths for text in get_text_at_path(value, path)]


def best_scores(query: Sequence[float], items: Sequence[Vectors]) -> list[float]:
    """For each item, the similarity of its nearest vector. A vector of zeros scores 0."""
    if others := {item.dims for item in items} - {len(query)}:
        raise ValueError(
            f"The query's vector has {len(query)} dimensions, but a stored item's has {others.pop()}. "
            "Search with the model that embedded the items, or put them again."
        )
    packed = b"".join([item.packed for item in items])
    scores = (_numpy_scores if find_spec("numpy") else _plain_scores)(query, packed)
    if len(scores) == len(items):
        return scores
    remaining = iter(scores)
    return [max(islice(remaining, len(item.packed) // (item.dims * _FLOAT_SIZE))) for item in items]


def _pack(vectors: Sequence[Sequence[float]]) -> Vectors:
    dims = len(vectors[0])
    if any(len(vector) != dims for vector in vectors):
        raise ValueError("The embedding function gave vectors of different lengths.")
    return Vectors(dims, b"".join([struct.pack(f"<{dims}f", *vector) for vector in vectors]))


def _numpy_scores(query: Sequence[float], packed: bytes) -> list[float]:
    import numpy

    matrix = numpy.frombuffer(packed, "<f4").reshape(-1, len(query)).astype(float)
    # Unlike `@`, einsum sums every row in the same order, so equal vectors tie exactly.
    products = numpy.einsum("ij,j->i", matrix, numpy.asarray(query, float))
    lengths = numpy.sqrt(numpy.einsum("ij,ij->i", matrix, matrix)) * numpy.linalg.norm(query)
    scores: list[float] = numpy.divide(products, lengths, out=numpy.zeros_like(products), where=lengths > 0).tolist()
    return scores


def _plain_scores(query: Sequence[float], packed: bytes) -> list[float]:
    query_length = hypot(*query)
    return [
        sum(map(mul, vector, query)) / lengths if (lengths := hypot(*vector) * query_length) else 0.0
        for vector in struct.iter_unpack(f"<{len(query)}f", packed)
    ]
