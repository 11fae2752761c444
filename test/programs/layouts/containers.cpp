// The marks are those of faults.c and names.c.
#define OMPI_SKIP_MPICXX
#include <array>
#include <complex>
#include <memory>
#include <string>
#include <vector>

#include "types.h"

struct Tagged { double time; };
struct Event : Tagged { int source; float weight; double spare; };

class Solver {
 public:
  APART void Exchange(MPI_Datatype type) {
    SHOW(events_.data(), 2, type); /* NAMES events_: time source */
    SHOW(&events_[90], 2, type); /* NAMES events_: time source */
    SHOW(cells_.get(), 2, MPI_DOUBLE); /* FAULT cells_\[0\], of type float */
    SHOW(cells_.get(), 2, MPI_FLOAT);
    SHOW(&steps_, 1, MPI_INT); /* FAULT steps_, of type long */
    SHOW(&steps_, 1, MPI_LONG);
    ++steps_;
  }

 private:
  long steps_ = 0;
  std::vector<Event> events_{100};
  std::unique_ptr<float[]> cells_{new float[4]()};
};

static APART void ByReference(std::vector<particle>& cloud, MPI_Datatype type) {
  SHOW(cloud.data(), 2, type); /* NAMES cloud: x id */
  SHOW(cloud.data(), 3, type); /* FAULT 12 bytes past the end of cloud, which has room for 48 bytes */
  cloud.clear();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const MPI_Datatype type = particle_type();
  std::vector<particle> particles(2);
  SHOW(particles.data(), 2, type); /* NAMES particles: x id */
  ByReference(particles, type);
  std::array<Event, 2> fixed{};
  SHOW(fixed.data(), 2, type); /* NAMES fixed: time source */
  std::vector<std::complex<double>> waves(4);
  SHOW(waves.data(), 8, MPI_DOUBLE);
  SHOW(&waves, 2, MPI_DOUBLE); /* FAULT an 8-byte pointer */
  std::string text = "short";
  SHOW(&text[0], 5, MPI_CHAR);
  std::make_unique<Solver>()->Exchange(type);
  return MPI_Finalize();
}
