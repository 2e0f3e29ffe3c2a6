"""The joint distribution as a dense table, for games that are small enough to have one."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, offsets
from eqlearn.core.errors import InputError
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Joint
from eqlearn.engine.tape import BlockContext, Tape, table_strides
from eqlearn.jit import Lanes, Span, bind, kernel, scratch
from eqlearn.jit.cuda.threads import Threads
from eqlearn.jit.marks import add_shared

MAX_CELLS = 2**27
"""The most table entries that all blocks may hold together."""
BYTES_PER_CELL = 32
"""Two sums, and the copies that pooling them makes."""

_SPREAD_CELLS = 2**17
"""A GPU's lanes share as many copies of a table as make up this many entries, so that few collide."""


@kernel
def _add_profiles(
    span: Span, lanes: Lanes, tape: Tape, weights: Floats, strides: Integers, table: Floats, mask: int
) -> None:
    cells = scratch(lanes, np.uint32)
    for row in range(span.start, span.stop):
        tape.find_cells(lanes, row, strides, cells)
        weight = weights[np.uint32(span.offset + row)]
        for lane in lanes:
            cell, copy = cells[lane], np.uint32(lane & mask)
            add_shared(table, (cell, copy, PLAIN), 1.0)
            add_shared(table, (cell, copy, WEIGHTED), weight)


@kernel
def _add_products(
    span: Span,
    lanes: Lanes,
    mixed: Floats,
    weights: Floats,
    firsts: Integers,
    product: Floats,
    table: Floats,
    mask: int,
) -> None:
    for row in range(span.start, span.stop):
        size = 1
        for lane in lanes:
            product[0, lane] = 1.0
        for player in range(len(firsts) - 1):
            actions = firsts[player + 1] - firsts[player]
            for cell in range(size * actions - 1, -1, -1):  # Backwards, so that it can grow in place.
                parent, action = cell // actions, firsts[player] + cell % actions
                for lane in lanes:
                    product[cell, lane] = product[parent, lane] * mixed[row, action, lane]
            size *= actions
        weight = weights[span.offset + row]
        for cell in range(size):
            for lane in lanes:
                copy = np.uint32(lane & mask)
                add_shared(table, (cell, copy, PLAIN), product[cell, lane])
                add_shared(table, (cell, copy, WEIGHTED), weight * product[cell, lane])


class JointTable(Joint):
    """Counts sampled profiles, or adds up the products of mixed strategies if the block records those."""

    stored = ("table",)

    def __init__(self, context: BlockContext, shape: tuple[int, ...], per_lane: bool) -> None:
        lanes, cells = len(context.lanes), math.prod(shape)
        if context.mixed is not None and cells * lanes * context.blocks > MAX_CELLS:
            raise InputError(
                f"mixed=True keeps a joint table for each replica, and is limited to {MAX_CELLS:,} "
                "profiles times replicas; leave it out to record sampled profiles"
            )
        self.shape = shape
        spread = min(_SPREAD_CELLS // cells, lanes) if isinstance(context.lanes, Threads) else 1
        copies = lanes if per_lane else 1 << (max(spread, 1).bit_length() - 1)
        self.table = np.zeros((cells, copies, 2))
        table = self.table, (1 << (copies - 1).bit_length()) - 1  # The mask turns a lane into its copy.
        if context.mixed is None:
            strides = table_strides(shape)
            self.step = bind(_add_profiles, context.lanes, context.tape, context.weights, strides, *table)
        else:
            products = offsets(shape), np.zeros((cells, lanes))
            self.step = bind(_add_products, context.lanes, context.mixed, context.weights, *products, *table)

    def pooled(self, others: Sequence[Self]) -> tuple[Array, Floats]:
        dense = np.sum([joint.table[:, :, WEIGHTED].sum(axis=1) for joint in (self, *others)], axis=0)
        return np.argwhere(dense.reshape(self.shape)), dense[dense > 0]
