"""Rank 1 is slow, and the time that the others spend in MPI does not show it: imbalance.py listens|polls."""
import sys
import threading
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
listens = sys.argv[1] == "listens"
if listens:
    control = world.Dup()
    listener = threading.Thread(target=control.Recv, args=(bytearray(1), world.rank))
    listener.start()
for step in range(3):
    time.sleep(0.6 if world.rank == 1 else 0.1)
    if listens:
        world.Barrier()
    else:
        request = world.Ibarrier()
        while not request.Test():
            time.sleep(0.005)
if listens:
    control.Send(bytearray(1), world.rank)
    listener.join()
