// Values whose addresses, capacities and padding differ on each of 3 ranks. Where their contents differ, it
// is on rank 2. The capitals mark lines.
#include <mpi.h>

#include <bitset>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

struct Padded {
  char tag;
  double mass;
};

struct Link {
  int id;
  Link* next;
};

namespace solver {
int sweeps = 4;
}
static int shadowed = 1;

int twice(int value) { return 2 * value + 0 * ++solver::sweeps; }

int main(int argc, char** argv) {
  int rank, token = 0, shadowed = 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool odd = rank == 2;
  std::vector<char> offset(4096 * rank + 1);

  std::vector<double> same(3, 0.5), field(3000000, 1.5);
  same.reserve(10 + 100 * rank);
  field[2999998] += odd;
  double* cells = field.data() + 2999990;
  std::vector<int> ragged(3 + odd, 7);
  std::vector<std::vector<int>> rows(1500, {1, 2, 3});
  rows[1499][1] += odd;
  std::vector<Padded> padded(1000);
  std::memset(padded.data(), rank, 1000 * sizeof(Padded));
  for (Padded& one : padded) one.tag = 'a', one.mass = 2;
  std::vector<Padded> heavy = padded;
  heavy[700].mass += odd;
  std::vector<bool> seen(100001);
  seen[100000] = odd;
  std::deque<int> queue(1000 + rank, 4);
  queue.erase(queue.begin(), queue.begin() + rank);
  queue[900] += odd;
  std::list<int> items{1, 2, 3 + odd};
  std::set<int> ids{5, 6 + odd};
  std::map<std::string, int> names{{"left", 1}, {"right", 2 + odd}};
  std::unordered_map<int, int> table;
  for (int i = 0; i < 20; i++) table[rank == 0 ? i : 19 - i] = 1;
  std::string text = std::string(500, 'x') + (odd ? "b" : "a");
  const char* label = text.c_str();
  std::bitset<8> bits(odd ? 4 : 2);
  std::optional<int> maybe = odd ? std::optional<int>(3) : std::nullopt;
  auto owned = std::make_unique<Padded>(heavy[700]);
  auto shared = std::make_shared<int>(9);
  Link last{2 + odd, nullptr}, ring{1, &last};
  last.next = &ring;
  int grid[2][3] = {{1, 2, 3}, {4, 5 + odd, 6}};
  int* nowhere = nullptr;

  if (rank == 0) MPI_Recv(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // READY
  if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);                      // SEND
  MPI_Barrier(MPI_COMM_WORLD);
  token += 40;                    // CHANGE
  if (rank == 1) nowhere[2] = 1;  // FAULT
  return MPI_Finalize();
}
