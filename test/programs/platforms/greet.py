from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank == 1:
    world.send({"from": 1}, dest=0)  # HERE
else:
    print(world.recv(source=1))
