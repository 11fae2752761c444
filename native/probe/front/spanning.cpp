// Tells the host that the job spans nodes, as soon as one of its processes shows that. Only then does the
// host listen. Unlike a look at the user's command, this sees through scripts and default host files.

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <initializer_list>

#include "format/relay.h"
#include "format/settings.h"

namespace rankscope::probe {
namespace {

long Number(const char* variable) {
  const char* text = getenv(variable);
  return text == nullptr ? 0 : strtol(text, nullptr, 10);
}

bool HasRanksElsewhere() {
  constexpr const char* kSizes[][2] = {{"OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_SIZE"},
                                       {"MPI_LOCALNRANKS", "PMI_SIZE"}};
  for (const auto& [here, in_all] : kSizes) {
    if (Number(here) > 0 && Number(here) < Number(in_all)) return true;
  }
  return false;
}

bool IsSrunForOtherNodes(const char* program) {
  const bool on_the_only_node = Number("SLURM_JOB_NUM_NODES") == 1 && getenv("SLURMD_NODENAME") != nullptr;
  return strcmp(basename(program), "srun") == 0 && !on_the_only_node;
}

// As ssh has it among its arguments. Hydra's daemon for this node has its name first.
bool StartsDaemon(int count, char** arguments) {
  // Intel's Hydra starts every daemon through this program, which is already on the daemon's node.
  if (strcmp(basename(arguments[0]), "hydra_bstrap_proxy") == 0) return false;
  for (int index = 1; index < count; ++index) {
    for (const char* sign : {"hydra_pmi_proxy", "ess_base_vpid"}) {
      if (strstr(arguments[index], sign) != nullptr) return true;
    }
  }
  return false;
}

// glibc hands a constructor the program's arguments.
__attribute__((constructor)) void NoteSpanning(int count, char** arguments) {
  if (count < 1 ||
      !(HasRanksElsewhere() || IsSrunForOtherNodes(arguments[0]) || StartsDaemon(count, arguments)))
    return;
  const char* recording = Setting("RANKSCOPE_RECORDING");
  if (recording == nullptr || IsOtherNode()) return;
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", recording, format::kSpansNodesFile);
  const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file >= 0) close(file);
}

}  // namespace
}  // namespace rankscope::probe
