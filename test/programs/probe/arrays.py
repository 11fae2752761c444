import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
total = numpy.zeros(2)
world.Allreduce(numpy.array([world.rank + 1.0, 0.25]), total)
print(world.rank, world.bcast("pickled" if world.rank == 0 else None), total.tolist())
