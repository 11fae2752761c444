"""Joins the ranks' digits."""

from array import array

from mpi4py import MPI


def join(first, second, datatype):
    first, second = memoryview(first).cast("i"), memoryview(second).cast("i")
    second[0] += 10 * first[0]


op = MPI.Op.Create(join, commute=False)
MPI.COMM_WORLD.Allreduce(array("i", [MPI.COMM_WORLD.rank + 1]), array("i", [0]), op)
op.Free()
