# Calls MPICH through ctypes in many ways, so that it runs on any interpreter. Prints how often each stack made a
# call, as the interpreter itself sees them.
import asyncio
import atexit
import collections
import ctypes
import json
import os
import sys
import threading

mpi = ctypes.CDLL("libmpich.so.12")
SELF, THREAD_MULTIPLE = 0x44000001, 3
mpi.MPI_Init_thread(None, None, THREAD_MULTIPLE, ctypes.byref(ctypes.c_int()))
barrier = mpi.MPI_Barrier
stacks = collections.Counter()


def here():
    frame, stack = sys._getframe(1), []
    while frame:
        stack.append(f"{frame.f_code.co_filename}:{frame.f_lineno} {frame.f_code.co_name}")
        frame = frame.f_back
    stacks["\n".join(stack)] += 1
    return SELF


def wrapper():
    barrier(here())


def recurse(depth):
    return recurse(depth - 1) if depth else wrapper()


def generate():
    for _ in range(3):
        yield barrier(here())


def delegate():
    yield from generate()


async def task():
    await asyncio.sleep(0)
    wrapper()


async def gather():
    await asyncio.gather(task(), task())


class Solver:
    def __init__(self):
        wrapper()

    @property
    def größe(self):
        return barrier(here())


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(first, second):
    return barrier(here())


# Long enough for the interpreter to specialise the calls, and for the probe's fast path.
for step in range(3000):
    wrapper()
    if step % 3:
        wrapper()
for step in range(200):
    Solver().größe
for depth in range(20):
    recurse(depth)
list(zip(generate(), delegate()))
asyncio.run(gather())
sorted([1, 2], key=lambda _: wrapper() or 0)
ctypes.CDLL(None).qsort(ctypes.create_string_buffer(2), 2, 1, compare)
for _ in range(3):
    thread = threading.Thread(target=wrapper)
    thread.start()
    thread.join()

# Each code object is freed before the next is made, and differs from it only in its file or its line.
for index in range(60):
    name = ["/plain.py", "/día.py", "/计算.py", "/🙂.py"][index % 4]
    exec(compile("pass\n" + "\n" * (index % 5) * 150 + "barrier(here())", name, "exec"))


@atexit.register
def finish():
    wrapper()
    mpi.MPI_Finalize()
    print(json.dumps(stacks))


os.chdir("/")
wrapper()
