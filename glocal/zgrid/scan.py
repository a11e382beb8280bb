"""The second step of a search: read the chosen cells, and keep each query's nearest descriptors within range.

Descriptors lie in tiles of TILE_ROWS. A plane of a tile holds four components of each of its rows in one cache line,
so that one pass of vector instructions gives all of the tile's distances. The instructions are written in LLVM's
own language, and beside their kernel, because Numba's cache only notices changes to a kernel's own file.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers

from glocal.compiled import kernel, prefetch
from glocal.zgrid.shard import PLANE_BYTES, TILE_ROWS

ROW_BITS = 42  # a neighbour is its squared distance << ROW_BITS | its row, so that neighbours sort by distance
# Memory is asked for this many steps early.
PROBES_AHEAD = 24
VISITS_AHEAD = 24
ROWS_AHEAD = 32
# The size of a cell cannot be predicted, nor can a hit. So cells become one list of visits to tiles, several of them
# written whether needed or not, and hits are looked at only after a run of visits.
VISITS = 2048
VISITS_AT_ONCE = 8
RUN = 64
DOT_PRODUCT_FEATURE = "+avx512vnni"

# Numba's annotations count an intrinsic's typing context among the arguments of a call.
intrinsic: Any = extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros

_I8, _I16, _I32, _I64 = (ir.IntType(width) for width in (8, 16, 32, 64))
_HALVES, _LANES = ir.VectorType(_I16, 2 * TILE_ROWS), ir.VectorType(_I32, TILE_ROWS)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, item: Any) -> Any:
    """A pointer to item number `index` of an array's memory, taken as a row of `item`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, item.as_pointer()), [index])


def _lanes(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(picks)), picks))


def _in_every_lane(builder: Any, value: Any) -> Any:
    return _lanes(builder, builder.insert_element(ir.Constant(_LANES, None), value, _I32(0)), [0] * TILE_ROWS)


def _add_products(context: Any, builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each lane the four products of its unsigned and signed bytes. AVX-512 has one instruction for this."""
    if DOT_PRODUCT_FEATURE in context.codegen().magic_tuple()[2].split(","):
        kind = ir.FunctionType(_LANES, [_LANES] * 3)
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpdpbusd.512")
        return builder.call(instruction, [total, unsigned, signed])
    unsigned, signed, byte = builder.bitcast(unsigned, _HALVES), builder.bitcast(signed, _HALVES), _HALVES(8)
    for shift in (byte, _HALVES(0)):  # the even bytes, then the odd ones
        sides = builder.lshr(builder.shl(unsigned, shift), byte), builder.ashr(builder.shl(signed, shift), byte)
        products = builder.mul(*(builder.sext(side, ir.VectorType(_I32, 2 * TILE_ROWS)) for side in sides))
        pairs = (_lanes(builder, products, list(range(first, 2 * TILE_ROWS, 2))) for first in (0, 1))
        total = builder.add(total, builder.add(*pairs))
    return total


@intrinsic
def _rows_within(
    typing: Any, tiles: Any, tile: Any, queries: Any, query: Any, planes: Any, limit: Any, distances: Any, slot: Any
) -> Any:
    """Put a tile's squared distances from a query in a slot of `distances`. Returns a bit for each within `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def load(array: int, number: int, item: Any) -> Any:
            index = builder.add(builder.mul(arguments[array + 1], _I64(planes.count)), _I64(number))
            address = _address(context, builder, signature.args[array], arguments[array], index, item)
            return builder.load(address, align=4)

        def plane(number: int) -> tuple[Any, Any]:
            return load(0, number, _LANES), _in_every_lane(builder, load(2, number, _I32))

        dot = _LANES(None)
        for number in range(planes.count - 1):
            dot = _add_products(context, builder, dot, *plane(number))
        total = builder.sub(builder.add(*plane(planes.count - 1)), builder.add(dot, dot))
        builder.store(total, _address(context, builder, distances, arguments[6], arguments[7], _LANES), align=4)
        within = builder.icmp_signed("<=", total, _in_every_lane(builder, arguments[5]))
        return builder.zext(builder.bitcast(within, ir.IntType(TILE_ROWS)), _I64)

    number = types.uint64
    return number(tiles, number, queries, number, planes, types.int32, distances, number), generate


@kernel
def _keep_nearest(neighbours: np.ndarray, query: int, count: np.uint64, kept: int) -> None:
    """Move a query's `kept` nearest to the front, the farthest of them last: a quickselect that seldom branches."""
    low, high, last, one = np.uint64(0), np.uint64(count - 1), np.uint64(kept - 1), np.uint64(1)
    while low < high:
        middle = (low + high) >> one
        pivot = neighbours[query, middle]
        neighbours[query, middle] = neighbours[query, high]
        split = low
        for position in range(low, high):
            value = neighbours[query, position]
            neighbours[query, position], neighbours[query, split] = neighbours[query, split], value
            split += np.uint64(value < pivot)
        neighbours[query, high], neighbours[query, split] = neighbours[query, split], pivot
        if split == last:
            break
        low, high = (split + one, high) if split < last else (low, split - one)


@kernel
def _list_visits(offsets: np.ndarray, first_cell: int, probes: np.ndarray, visits: np.ndarray) -> tuple[int, int]:
    """A visit for each tile of each probe, as far as they fit. Returns the numbers of probes and of visits.

    A visit is tile << 32 | query << 8 | the lanes before its cell << 4 | the lanes after it.
    """
    count, one, four, half, rows = np.uint64(0), np.uint64(1), np.uint64(4), np.uint64(32), np.uint64(TILE_ROWS)
    for number, probe in enumerate(probes):
        coming = (probes[min(number + PROBES_AHEAD, len(probes) - 1)] >> half) - np.uint64(first_cell)
        prefetch(offsets, coming * np.uint64(offsets.itemsize))
        cell, query = (probe >> half) - np.uint64(first_cell), probe & np.uint64(0xFFFFFFFF)
        start, stop = np.uint64(offsets[cell]), np.uint64(offsets[cell + one])
        tiles = ((stop + rows - one) // rows - start // rows) * np.uint64(stop > start)
        if count + tiles + np.uint64(VISITS_AT_ONCE + VISITS_AHEAD) > len(visits):
            return number, np.int64(count).item()
        first, written = start // rows << half | query << np.uint64(8), np.uint64(0)
        while True:
            for _ in range(VISITS_AT_ONCE):
                visits[count + written] = first + (written << half)
                written += one
            if written >= tiles:
                break
        visits[count] |= start % rows << four
        visits[count + max(tiles, one) - one] |= (rows - stop % rows) % rows
        count += tiles
    return len(probes), np.int64(count).item()


@kernel
def scan_cells(
    tiles: np.ndarray,
    offsets: np.ndarray,
    serials: np.ndarray,
    first_cell: int,
    first_row: int,
    live: np.ndarray,
    probes: np.ndarray,
    queries: np.ndarray,
    planes: tuple[int, ...],
    limits: np.ndarray,
    counts: np.ndarray,
    neighbours: np.ndarray,
    kept: int,
) -> None:
    """Add one shard's rows within `limits` to each query's `neighbours`, for probes that are cell << 32 | query.

    A full list is halved, and its limit falls. If `live` is not empty, only the rows of the serials that it marks
    count. `planes` has an item for each plane, so that their number is known when the kernel is compiled.
    """
    visits, found = np.zeros(VISITS, np.uint64), np.empty(RUN, np.uint64)
    spare = np.empty((RUN + 1) * TILE_ROWS, np.uint32)
    distances = spare[-np.int64(spare.ctypes.data) % PLANE_BYTES // spare.itemsize :]  # from a cache line's start
    one, half, rows, nibble = np.uint64(1), np.uint64(32), np.uint64(TILE_ROWS), np.uint64(15)
    every_lane, query_mask = np.uint64((1 << TILE_ROWS) - 1), np.uint64(0xFFFFFF)
    while len(probes):
        listed, total = _list_visits(offsets, first_cell, probes, visits)
        probes = probes[listed:]
        if not listed:  # a crowded cell
            visits = np.zeros(2 * len(visits), np.uint64)
        for first in range(0, total, RUN):
            occupied = np.uint64(0)
            for slot in range(min(RUN, total - first)):
                coming = (visits[np.uint64(first + slot + VISITS_AHEAD)] >> half) * np.uint64(len(planes) * PLANE_BYTES)
                for plane in range(len(planes)):
                    prefetch(tiles, coming + np.uint64(plane * PLANE_BYTES))
                visit = visits[np.uint64(first + slot)]
                query = visit >> np.uint64(8) & query_mask
                within = _rows_within(tiles, visit >> half, queries, query, planes, limits[query], distances, slot)
                found[np.uint64(slot)] = within
                occupied |= np.uint64(within != 0) << np.uint64(slot)

            while occupied:
                place = np.uint64(trailing_zeros(occupied))
                occupied &= occupied - one
                visit = visits[np.uint64(first) + place]
                query = visit >> np.uint64(8) & query_mask
                within = found[place] & every_lane << (visit >> np.uint64(4) & nibble) & every_lane >> (visit & nibble)
                count = np.uint64(counts[query])
                while within:
                    lane = np.uint64(trailing_zeros(within))
                    within &= within - one
                    row, distance = (visit >> half) * rows + lane, np.uint64(distances[place * rows + lane])
                    if len(live) == 0 or live[serials[row]]:
                        neighbours[query, count] = distance << np.uint64(ROW_BITS) | first_row + row
                        count += one
                        if count == neighbours.shape[1]:
                            _keep_nearest(neighbours, query, count, kept)
                            count, limits[query] = np.uint64(kept), neighbours[query, kept - 1] >> np.uint64(ROW_BITS)
                counts[query] = count


@kernel
def collect(neighbours: np.ndarray, counts: np.ndarray, kept: int, first_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each query's nearest, by shard: where each shard starts, and then the queries, rows and squared distances."""
    row_mask = np.uint64((1 << ROW_BITS) - 1)
    for query in range(len(counts)):
        if counts[query] > kept:
            _keep_nearest(neighbours, query, counts[query], kept)
            counts[query] = kept
    total = np.int64(counts.sum())
    shards, starts = np.empty(total, np.uint32), np.zeros(len(first_rows) + 1, np.int64)
    number = 0
    for query in range(len(counts)):
        for slot in range(counts[query]):
            shard, span = 0, len(first_rows)
            while span > 1:
                shard += (span // 2) * (first_rows[shard + span // 2] <= neighbours[query, slot] & row_mask)
                span -= span // 2
            shards[number] = shard
            starts[shard + 1] += 1
            number += 1
    for shard in range(len(first_rows)):
        starts[shard + 1] += starts[shard]
    free = starts.copy()
    queries, rows, distances = np.empty(total, np.int32), np.empty(total, np.int64), np.empty(total, np.int32)
    number = 0
    for query in range(len(counts)):
        for slot in range(counts[query]):
            shard, neighbour = shards[number], neighbours[query, slot]
            place = free[shard]
            queries[place], distances[place] = query, neighbour >> np.uint64(ROW_BITS)
            rows[place] = (neighbour & row_mask) - first_rows[shard]
            free[shard] += 1
            number += 1
    return starts, queries, rows, distances


@kernel
def gather(points: np.ndarray, rows: np.ndarray, gathered: np.ndarray) -> None:
    """`gathered[:] = points[rows]`, which is quicker than NumPy's because it asks for the rows early."""
    for number in range(len(rows)):
        prefetch(points, np.uint64(rows[min(number + ROWS_AHEAD, len(rows) - 1)] * points.strides[0]))
        for column in range(points.shape[1]):
            gathered[number, column] = points[rows[number], column]
