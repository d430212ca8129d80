"""Triton kernels of the usual shapes. `triton_cases` has their inputs and answers."""

# mypy: disable-error-code="import-untyped, import-not-found"

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl
from triton.language import constexpr, tensor

jit: Callable[[Callable[..., Any]], Any] = triton.jit


@jit
def block_indices(BLOCK: constexpr) -> tensor:
    return tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)


@jit
def tile(ROWS: constexpr, COLUMNS: constexpr) -> tensor:
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@jit
def add(x: tensor, y: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


@jit
def swiglu(x: tensor, y: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    gate = tl.load(x + i, mask=i < n).to(tl.float32)
    tl.store(out + i, gate * tl.sigmoid(gate) * tl.load(y + i, mask=i < n), mask=i < n)


@jit
def gelu(x: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    value = tl.load(x + i, mask=i < n)
    tl.store(out + i, 0.5 * value * (1 + tl.erf(value * 0.7071067811865476)), mask=i < n)


@jit
def bits(x: tensor, y: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    a = tl.load(x + i, mask=i < n, other=0)
    b = tl.load(y + i, mask=i < n, other=1)
    tl.store(out + i, ((a & b) ^ (~a | i)) + a // b + (a % 7 << 3), mask=i < n)


@jit
def stencil(x: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    left = tl.load(x + i - 1, mask=(i > 0) & (i < n), other=0.0)
    right = tl.load(x + i + 1, mask=i + 1 < n, other=0.0)
    tl.store(out + i, left + right, mask=i < n)


@jit
def convert(x: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n).to(out.dtype.element_ty), mask=i < n)


@jit
def softmax(x: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + i, mask=i < n, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + i, weights / tl.sum(weights), mask=i < n)


@jit
def cross_entropy(x: tensor, labels: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    start = x + tl.program_id(0) * n
    row = tl.load(start + i, mask=i < n, other=-float("inf"))
    top = tl.max(row)
    chosen = tl.load(start + tl.load(labels + tl.program_id(0)))
    tl.store(out + tl.program_id(0), top + tl.log(tl.sum(tl.exp(row - top))) - chosen)


@jit
def layer_norm(
    x: tensor, weight: tensor, bias: tensor, out: tensor, n: tensor, eps: tensor, BLOCK: constexpr
) -> None:
    i = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + i, mask=i < n, other=0.0).to(tl.float32)
    centred = tl.where(i < n, row - tl.sum(row) / n, 0.0)
    normal = centred / tl.sqrt(tl.sum(centred * centred) / n + eps)
    scaled = normal * tl.load(weight + i, mask=i < n) + tl.load(bias + i, mask=i < n)
    tl.store(out + tl.program_id(0) * n + i, scaled, mask=i < n)


@jit
def rms_norm(x: tensor, weight: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    start = tl.program_id(0) * n
    squares = tl.zeros([BLOCK], tl.float32)
    for first in range(0, n, BLOCK):
        i = first + tl.arange(0, BLOCK)
        part = tl.load(x + start + i, mask=i < n, other=0.0).to(tl.float32)
        squares += part * part
    factor = tl.rsqrt(tl.sum(squares) / n + 1e-6)
    for first in range(0, n, BLOCK):
        i = first + tl.arange(0, BLOCK)
        part = tl.load(x + start + i, mask=i < n).to(tl.float32)
        tl.store(out + start + i, part * factor * tl.load(weight + i, mask=i < n), mask=i < n)


@jit
def argmax(x: tensor, out: tensor, ROWS: constexpr, COLUMNS: constexpr) -> None:
    tl.store(out + tl.arange(0, ROWS), tl.argmax(tl.load(x + tile(ROWS, COLUMNS)), axis=1))


@jit
def column_sums(x: tensor, out: tensor, ROWS: constexpr, COLUMNS: constexpr) -> None:
    tl.store(out + tl.arange(0, COLUMNS), tl.sum(tl.load(x + tile(ROWS, COLUMNS)), axis=0))


@jit
def matmul(
    a: tensor,
    b: tensor,
    out: tensor,
    m: tensor,
    n: tensor,
    k: tensor,
    TILE: constexpr,
    STEP: constexpr,
    SUM: constexpr,
    PRECISION: constexpr,
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros([TILE, TILE], SUM)
    for first in range(0, k, STEP):
        inner = first + tl.arange(0, STEP)
        left_mask = (rows < m) & (inner[None, :] < k)
        right_mask = (inner[:, None] < k) & (columns < n)
        left = tl.load(a + rows * k + inner[None, :], mask=left_mask, other=0.0)
        right = tl.load(b + inner[:, None] * n + columns, mask=right_mask, other=0.0)
        total = tl.dot(left, right, total, input_precision=PRECISION, out_dtype=SUM)
    tl.store(out + rows * n + columns, total, mask=(rows < m) & (columns < n))


@jit
def pipelined_matmul(
    a: tensor, b: tensor, out: tensor, n: tensor, k: tensor, TILE: constexpr, STEP: constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    left = a + rows * k + tl.arange(0, STEP)[None, :]
    right = b + tl.arange(0, STEP)[:, None] * n + columns
    total = tl.zeros([TILE, TILE], tl.float32)
    for _ in range(0, k, STEP):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += STEP
        right += STEP * n
    tl.store(out + rows * n + columns, total)


@jit
def scaled_matmul(
    a: tensor,
    a_scales: tensor,
    b: tensor,
    b_scales: tensor,
    out: tensor,
    TILE: constexpr,
    K: constexpr,
    A: constexpr,
    B: constexpr,
) -> None:
    left = tl.load(a + tile(TILE, K // 2 if A == "e2m1" else K))
    right = tl.load(b + tile(K // 2 if B == "e2m1" else K, TILE))
    left_scales = tl.load(a_scales + tile(TILE, K // 32))
    right_scales = tl.load(b_scales + tile(TILE, K // 32))
    tl.store(out + tile(TILE, TILE), tl.dot_scaled(left, left_scales, A, right, right_scales, B))


@jit
def transposed_fp4_matmul(
    a: tensor,
    a_scales: tensor,
    b: tensor,
    b_scales: tensor,
    out: tensor,
    TILE: constexpr,
    K: constexpr,
) -> None:
    left = tl.load(a + tl.trans(tile(K, TILE // 2)))
    right = tl.load(b + tile(K, TILE // 2))
    left_scales = tl.load(a_scales + tile(TILE, K // 32))
    right_scales = tl.load(b_scales + tile(TILE, K // 32))
    product = tl.dot_scaled(
        left, left_scales, "e2m1", right, right_scales, "e2m1", lhs_k_pack=False, rhs_k_pack=False
    )
    tl.store(out + tile(TILE, TILE), product)


@jit
def weight_only_matmul(
    a: tensor, b: tensor, b_scales: tensor, out: tensor, TILE: constexpr, K: constexpr
) -> None:
    left = tl.load(a + tile(TILE, K))
    right = tl.load(b + tile(K // 2, TILE))
    scales = tl.load(b_scales + tile(TILE, K // 32))
    tl.store(out + tile(TILE, TILE), tl.dot_scaled(left, None, "bf16", right, scales, "e2m1"))


@jit
def attention(
    q: tensor,
    k: tensor,
    v: tensor,
    out: tensor,
    n: tensor,
    scale: tensor,
    BLOCK: constexpr,
    HEAD: constexpr,
    CAUSAL: constexpr,
) -> None:
    rows = block_indices(BLOCK)
    features = tl.arange(0, HEAD)[None, :]
    queries = tl.load(q + rows[:, None] * HEAD + features)
    top = tl.full([BLOCK], -float("inf"), tl.float32)
    norm = tl.zeros([BLOCK], tl.float32)
    total = tl.zeros([BLOCK, HEAD], tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BLOCK if CAUSAL else n, 32):
        columns = first + tl.arange(0, 32)
        keys = tl.load(k + columns[:, None] * HEAD + features)
        scores = tl.dot(queries, tl.trans(keys)) * (scale * 1.4426950408889634)
        if CAUSAL:
            scores = tl.where(rows[:, None] >= columns[None, :], scores, -1e6)
        new_top = tl.maximum(top, tl.max(scores, axis=1))
        weights = tl.exp2(scores - new_top[:, None])
        decay = tl.exp2(top - new_top)
        norm = norm * decay + tl.sum(weights, axis=1)
        values = tl.load(v + columns[:, None] * HEAD + features)
        total = tl.dot(weights.to(values.dtype), values, total * decay[:, None])
        top = new_top
    tl.store(out + rows[:, None] * HEAD + features, total / norm[:, None])


@jit
def rotary(x: tensor, out: tensor, ROWS: constexpr, HEAD: constexpr) -> None:
    even, odd = tl.split(tl.reshape(tl.load(x + tile(ROWS, HEAD)), [ROWS, HEAD // 2, 2]))
    rates = tl.exp2(-tl.arange(0, HEAD // 2).to(tl.float32) / 4)
    angles = tl.arange(0, ROWS)[:, None] * rates[None, :]
    cosine = tl.cos(angles)
    sine = tl.sin(angles)
    turned = tl.join(even * cosine - odd * sine, even * sine + odd * cosine)
    tl.store(out + tile(ROWS, HEAD), tl.reshape(turned, [ROWS, HEAD]))


@jit
def cumsum(x: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    tl.store(out + i, tl.cumsum(tl.load(x + i, mask=i < n, other=0)), mask=i < n)


@jit
def compose(a: tensor, b: tensor, next_a: tensor, next_b: tensor) -> tuple[tensor, tensor]:
    return a * next_a, b * next_a + next_b


@jit
def recurrence(a: tensor, b: tensor, out: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    _, states = tl.associative_scan((tl.load(a + i), tl.load(b + i)), 0, compose)
    tl.store(out + i, states)


@jit
def sort(x: tensor, out: tensor, ROWS: constexpr, COLUMNS: constexpr) -> None:
    tl.store(out + tile(ROWS, COLUMNS), tl.sort(tl.load(x + tile(ROWS, COLUMNS))))


@jit
def transpose(x: tensor, out: tensor, m: tensor, n: tensor, TILE: constexpr) -> None:
    rows = block_indices(TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (rows < m) & (columns < n)
    tl.store(out + columns * m + rows, tl.load(x + rows * n + columns, mask=inside), mask=inside)


@jit
def embedding(table: tensor, ids: tensor, out: tensor, ROWS: constexpr, WIDTH: constexpr) -> None:
    rows = tl.load(ids + tl.arange(0, ROWS))[:, None]
    tl.store(out + tile(ROWS, WIDTH), tl.load(table + rows * WIDTH + tl.arange(0, WIDTH)[None, :]))


@jit
def gather(x: tensor, indices: tensor, out: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    tl.store(out + i, tl.gather(tl.load(x + i), tl.load(indices + i), 0))


@jit
def histogram(x: tensor, out: tensor, BLOCK: constexpr, BINS: constexpr) -> None:
    tl.atomic_add(out + tl.arange(0, BINS), tl.histogram(tl.load(x + block_indices(BLOCK)), BINS))


@jit
def scatter_add(x: tensor, indices: tensor, out: tensor, n: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    places = out + tl.load(indices + i, mask=i < n, other=0)
    tl.atomic_add(places, tl.load(x + i, mask=i < n), mask=i < n, sem="relaxed")


@jit
def add_rows(x: tensor, out: tensor, BLOCK: constexpr) -> None:
    tl.atomic_add(out + tl.arange(0, BLOCK), tl.load(x + block_indices(BLOCK)), sem="relaxed")


@jit
def extremes(x: tensor, out: tensor, BLOCK: constexpr) -> None:
    values = tl.load(x + block_indices(BLOCK))
    tl.atomic_min(out, tl.min(values))
    tl.atomic_max(out + 1, tl.max(values))


@jit
def locked_sum(x: tensor, lock: tensor, out: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    values = tl.load(x + block_indices(BLOCK))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(out + i, tl.load(out + i) + values)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@jit
def random_integers(out: tensor, seed: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    tl.store(out + i, tl.randint(seed, i))


@jit
def dropout(x: tensor, out: tensor, n: tensor, p: tensor, seed: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    kept = tl.where(tl.rand(seed, i) > p, tl.load(x + i, mask=i < n) / (1 - p), 0.0)
    tl.store(out + i, kept, mask=i < n)


@jit
def show(x: tensor, y: tensor, BLOCK: constexpr) -> None:
    i = tl.arange(0, BLOCK)
    tl.device_print("x", tl.load(x + i))
    tl.device_print("y", tl.load(y + i))


@jit
def checked_root(x: tensor, out: tensor, BLOCK: constexpr) -> None:
    i = block_indices(BLOCK)
    value = tl.load(x + i)
    tl.device_assert(value >= 0, "x is negative")
    tl.store(out + i, tl.sqrt_rn(value))
