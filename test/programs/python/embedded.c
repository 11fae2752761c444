// Runs Python between calls of its own, twice over. One script fails, and the program goes on.
#include <Python.h>
#include <mpi.h>

static PyObject* barrier(PyObject* self, PyObject* none) {
  MPI_Barrier(MPI_COMM_WORLD);  // CALLED
  Py_RETURN_NONE;
}

int main(int argc, char** argv) {
  static PyMethodDef method = {"barrier", barrier, METH_NOARGS};
  MPI_Init(&argc, &argv);
  for (int round = 0; round < 2; round++) {
    Py_Initialize();
    PyModule_AddObject(PyImport_AddModule("__main__"), "barrier", PyCFunction_New(&method, NULL));
    PyRun_SimpleString("def step():\n  barrier()\nstep()\n1 / 0");  // RUNS
    Py_Finalize();
    MPI_Barrier(MPI_COMM_WORLD);  // AFTER
  }
  MPI_Finalize();
  return 4;
}
