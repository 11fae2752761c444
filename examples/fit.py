"""Fits a line to data that is spread over the ranks, by gradient descent.

    mpirun -n 4 python3 fit.py [STEPS [PAUSE_MS]]
"""

import sys
import time

import numpy as np
from mpi4py import MPI

POINTS_PER_RANK = 200
LEARNING_RATE = 0.1

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200
pause_ms = int(sys.argv[2]) if len(sys.argv) > 2 else 100
world = MPI.COMM_WORLD

points = None
if world.rank == 0:
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, POINTS_PER_RANK * world.size)
    points = np.column_stack([x, 3 * x + 2 + random.normal(0, 0.1, x.size)])
mine = np.empty((POINTS_PER_RANK, 2))
world.Scatter(points, mine, root=0)
x, y = mine.T

line = np.zeros(2)  # Slope and intercept.
gradient = np.empty(2)
for step in range(1, steps + 1):
    error = line[0] * x + line[1] - y
    # The capitalised methods send arrays as they are; the lower-case ones send pickles.
    world.Allreduce(np.array([np.mean(error * x), np.mean(error)]), gradient, op=MPI.SUM)
    line -= LEARNING_RATE * 2 * gradient / world.size
    if world.rank == 0 and (step % 20 == 0 or step == steps):
        print(f"step {step:4}  y = {line[0]:.3f} x + {line[1]:.3f}", flush=True)
    time.sleep(pause_ms / 1000)  # Slow enough to watch.
