"""A distributed convolution: each MPI rank filters one row, and mpi4jax collects the rows.

    mpiexec -n 2 python convolution.py --ranks 2

Rank r holds 5r, ..., 5r + 4 and applies the weights [2, 3, 4], so row r of the result is
[11, 20, 29] + 45 r. The exit status is 0 only if every rank got all the rows right.
"""

import argparse
import sys

import jax
import jax.numpy as jnp
import mpi4jax
import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


@jax.jit
def convolve(row: jax.Array, weights: jax.Array) -> jax.Array:
    return jnp.correlate(row, weights, mode="valid", precision="highest")


@jax.jit
def gather(row: jax.Array) -> jax.Array:
    gathered = mpi4jax.allgather(row, comm=WORLD)
    # Before 0.8, mpi4jax also returns a token.
    return gathered[0] if isinstance(gathered, tuple) else gathered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, help="fail unless the world has this many ranks")
    expected_size = parser.parse_args().ranks
    rank, size = WORLD.rank, WORLD.size

    # Under the wrong launcher each process is a world of its own, and all of them succeed.
    if expected_size not in (None, size):
        sys.exit(f"FAILED: the world has {size} rank(s), not {expected_size}")

    row = jnp.arange(5.0) + 5 * rank
    mine = convolve(row, jnp.array([2.0, 3.0, 4.0]))
    platform = next(iter(mine.devices())).platform

    # mpi4jax has no ROCm back end, so the exchange is made from the CPU.
    rows = np.asarray(gather(jax.device_put(mine, jax.devices("cpu")[0])))

    expected = np.array([11, 20, 29]) + 45 * np.arange(size)[:, None]
    if not WORLD.allreduce(np.array_equal(rows, expected), op=MPI.LAND):
        sys.exit(
            f"FAILED: rank {rank} has {rows.tolist()}, and all should have {expected.tolist()}"
        )
    if rank == 0:
        print(
            f"jax {jax.__version__} on {platform}, mpi4jax {mpi4jax.__version__}, world size {size}"
        )
        for number, values in enumerate(rows.astype(int).tolist()):
            print(f"row {number}: {values}")
        print("OK: every rank has [11, 20, 29] + 45 r in row r")


if __name__ == "__main__":
    main()
