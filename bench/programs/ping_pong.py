# Prints the nanoseconds that one 8-byte message takes one way, around any tool and as usual. Batches of the two
# alternate, as in latency.c. The arguments are the library built from bypass.c, and MPI's.
import ctypes
import sys

import numpy as np
from mpi4py import MPI

BATCHES = 120
# A site's first calls are kept whole, and the command starts up meanwhile.
WARM_UP_BATCHES = 20
ROUND_TRIPS = 2000

comm = MPI.COMM_WORLD
bypass = ctypes.CDLL(sys.argv[1])
bypass.prepare(MPI.__file__.encode(), sys.argv[2].encode())


def ping_pong(value, frames):
    if frames > 1:
        return ping_pong(value, frames - 1)
    peer = 1 - comm.rank
    first, second = (comm.Send, comm.Recv) if peer else (comm.Recv, comm.Send)
    start = MPI.Wtime()
    for _ in range(ROUND_TRIPS):
        first(value, peer)
        second(value, peer)
    return (MPI.Wtime() - start) * 1e9 / (2 * ROUND_TRIPS)


for value, frames in (np.zeros(1), 1), (np.zeros(1), 10), (bytearray(8), 1):
    times = [], []
    for batch in range(2 * BATCHES):
        bypass.toggle()
        times[batch % 2].append(ping_pong(value, frames))
    if comm.rank == 0:
        print("latency", *(np.mean(batches[WARM_UP_BATCHES:]) for batches in times))
