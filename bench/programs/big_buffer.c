// Broadcasts one buffer of structs for each number of MiB that it is given.
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct particle {
  double position[3];
  int id;
  float mass;
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int lengths[] = {3, 1, 1};
  const MPI_Aint offsets[] = {0, offsetof(struct particle, id), offsetof(struct particle, mass)};
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT, MPI_FLOAT};
  MPI_Datatype type;
  MPI_Type_create_struct(3, lengths, offsets, types, &type);
  MPI_Type_commit(&type);
  for (int argument = 1; argument < argc; ++argument) {
    const int count = (int)(atof(argv[argument]) * (1 << 20) / sizeof(struct particle));
    struct particle* cloud = malloc(count * sizeof *cloud);
    for (int i = 0; i < count; ++i) {
      const double noise = drand48();
      cloud[i] = (struct particle){{noise, i * 0.5, -noise * i}, i, (float)(noise - 0.01)};
    }
    MPI_Bcast(cloud, count, type, 0, MPI_COMM_WORLD);
    free(cloud);
  }
  MPI_Finalize();
}
