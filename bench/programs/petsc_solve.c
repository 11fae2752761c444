// Solves Poisson's equation on a 128 by 128 grid again and again, by conjugate gradients. Each iteration
// exchanges a halo, and makes three reductions of one number.
#include <petscdmda.h>
#include <petscksp.h>

enum { kSide = 128 };

int main(int argc, char** argv) {
  DM grid;
  DMDALocalInfo own;
  Mat matrix;
  Vec solution, source;
  KSP solver;
  PetscInt solves = 1;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-solves", &solves, NULL));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, kSide,
                         kSide, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &matrix));
  PetscCall(DMDAGetLocalInfo(grid, &own));
  for (PetscInt j = own.ys; j < own.ys + own.ym; j++) {
    for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
      const MatStencil around[] = {{0, j, i}, {0, j - 1, i}, {0, j + 1, i}, {0, j, i - 1}, {0, j, i + 1}};
      for (int k = 0; k < 5; k++) {
        const PetscScalar weight = k == 0 ? 4 : -1;
        if (around[k].i >= 0 && around[k].i < kSide && around[k].j >= 0 && around[k].j < kSide)
          PetscCall(MatSetValuesStencil(matrix, 1, around, 1, &around[k], &weight, INSERT_VALUES));
      }
    }
  }
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(matrix, &solution, &source));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, matrix, matrix));
  PetscCall(KSPSetFromOptions(solver));
  for (PetscInt solve = 1; solve <= solves; solve++) {
    PetscCall(VecSet(source, solve));
    PetscCall(KSPSolve(solver, source, solution));
  }
  PetscCall(KSPDestroy(&solver));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&source));
  PetscCall(MatDestroy(&matrix));
  PetscCall(DMDestroy(&grid));
  return PetscFinalize();
}
