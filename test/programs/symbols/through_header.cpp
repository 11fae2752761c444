#include <algorithm>

extern "C" void print_stack(int);

namespace solver {
struct Grid {
  void Exchange(int cells);
  int cell[1] = {0};
};

__attribute__((noinline)) void Grid::Exchange(int cells) {
  std::for_each(cell, cell + cells, print_stack);  // HERE
  cell[0]++;
}
}  // namespace solver

int main(int argc, char**) {
  solver::Grid grid;
  grid.Exchange(argc);
  return grid.cell[0] - 1;
}
