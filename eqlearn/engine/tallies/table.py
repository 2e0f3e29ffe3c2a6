"""The joint distribution as a dense table, for games that are small enough to have one."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from eqlearn.arrays import Array, Floats, Integers, offsets
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Joint
from eqlearn.engine.tape import Board, Tape, table_strides
from eqlearn.errors import InputError
from eqlearn.jit import Lanes, Span, bind, kernel, scratch

MAX_CELLS = 2**27
"""The most table entries that all blocks may hold together."""


@kernel
def _add_profiles(
    span: Span, lanes: Lanes, tape: Tape, weights: Floats, strides: Integers, table: Floats
) -> None:
    cells = scratch(lanes, np.uint32)
    for row in range(span.start, span.stop):
        tape.find_cells(lanes, row, strides, cells)
        weight, apart = weights[span.offset + row], int(table.shape[1] > 1)
        for lane in lanes:
            cell, copy = cells[lane], np.uint32(lane * apart)
            table[cell, copy, PLAIN] += 1.0
            table[cell, copy, WEIGHTED] += weight


@kernel
def _add_products(
    span: Span, lanes: Lanes, mixed: Floats, weights: Floats, firsts: Integers, product: Floats, table: Floats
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
        weight, apart = weights[span.offset + row], int(table.shape[1] > 1)
        for cell in range(size):
            for lane in lanes:
                table[cell, lane * apart, PLAIN] += product[cell, lane]
                table[cell, lane * apart, WEIGHTED] += weight * product[cell, lane]


class JointTable(Joint):
    """Counts sampled profiles, or adds up the products of mixed strategies if the board records those."""

    def __init__(self, board: Board, shape: tuple[int, ...], per_lane: bool) -> None:
        lanes, cells = len(board.lanes), math.prod(shape)
        if board.mixed is not None and cells * lanes * board.blocks > MAX_CELLS:
            raise InputError(
                f"mixed=True keeps a joint table for each replica, and is limited to {MAX_CELLS:,} "
                "profiles times replicas; leave it out to record sampled profiles"
            )
        self.shape = shape
        self.table = np.zeros((cells, lanes if per_lane else 1, 2))
        if board.mixed is None:
            strides = table_strides(shape)
            self.step = bind(_add_profiles, board.lanes, board.tape, board.weights, strides, self.table)
        else:
            products = offsets(shape), np.zeros((cells, lanes))
            self.step = bind(_add_products, board.lanes, board.mixed, board.weights, *products, self.table)

    def pooled(self, others: Sequence[Self]) -> tuple[Array, Floats]:
        dense = np.sum([joint.table[:, :, WEIGHTED].sum(axis=1) for joint in (self, *others)], axis=0)
        return np.argwhere(dense.reshape(self.shape)), dense[dense > 0]
