#include "probe/core/launcher.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace rankscope::probe {
namespace {

struct Variables {
  const char* family;
  const char* size;
  const char* rank;
  const char* job;
};

constexpr Variables kLaunchers[] = {
    {"openmpi", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE"},
    {"pmi", "PMI_SIZE", "PMI_RANK", "PMI_KVSNAME"},
    {"slurm", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_ID"}};

constexpr int kMaxWrappers = 32;

constexpr const char* kTestVariables[] = {"RANKSCOPE_TEST", "PYTEST_CURRENT_TEST"};
constexpr size_t kMaxTestName = 256;

const char* Variable(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? "" : value;
}

bool IsSet(const char* name) { return *Variable(name) != '\0'; }

int Number(const char* name) { return static_cast<int>(strtol(Variable(name), nullptr, 10)); }

// The start of a file in /proc/PID. It is empty if the file cannot be read.
class ProcFile {
 public:
  ProcFile(pid_t pid, const char* name) {
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    length_ = Max<ssize_t>(0, read(file, text_, sizeof text_ - 1));
    close(file);
  }

  const char* begin() const { return text_; }
  const char* end() const { return text_ + length_; }
  bool IsCut() const { return length_ == sizeof text_ - 1; }

  // The value of an option in "cmdline". Empty if the option is not there.
  const char* ValueOf(const char* option) const {
    for (const char* word = begin(); word < end(); word = After(word)) {
      if (strcmp(word, option) == 0 && After(word) < end()) return After(word);
    }
    return "";
  }

  static const char* After(const char* word) { return word + strlen(word) + 1; }

 private:
  char text_[1024] = {};
  size_t length_ = 0;
};

pid_t ParentOf(pid_t pid) {
  const ProcFile stat(pid, "stat");
  const char* name_end = strrchr(stat.begin(), ')');
  return name_end == nullptr ? 0 : static_cast<pid_t>(strtol(name_end + strlen(") S"), nullptr, 10));
}

// The process that serves PMI made the socket, however many wrappers lie between. Zero if it is not known.
pid_t PmiServer() {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known =
      IsSet("PMI_FD") && getsockopt(Number("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known ? peer.pid : 0;
}

using Name = char[320];

// Hydra names a launch nowhere in the environment. But all its proxies, on every node, are told the port of
// the one mpiexec, and a spawned world has its own group number.
bool NameByHydraProxy(pid_t pid, Name& id) {
  const ProcFile command(pid, "cmdline");
  const char* port = command.ValueOf("--control-port");
  if (strstr(command.begin(), "hydra_pmi_proxy") == nullptr) return false;
  if (*port != '\0') {
    (void)snprintf(id, sizeof id, "hydra %s %s", port, command.ValueOf("--pgid"));
  } else if (IsSet("I_MPI_HYDRA_UUID")) {
    // Intel's Hydra does it the other way round.
    (void)snprintf(id, sizeof id, "hydra %s %s", Variable("I_MPI_HYDRA_UUID"), Variable("HYDRA_BSTRAP_PGID"));
  }
  return id[0] != '\0';
}

// With "mpiexec -pmi-port" there is no socket yet.
bool NameByHydraAncestor(Name& id) {
  pid_t pid = getppid();
  for (int depth = 0; pid > 1 && depth < kMaxWrappers; ++depth, pid = ParentOf(pid)) {
    if (NameByHydraProxy(pid, id)) return true;
  }
  return false;
}

// Ranks also inherit these variables from a launcher's daemons, which srun may have started on some nodes.
bool IsSlurmTask(const Launcher& launcher) {
  return Number("SLURM_STEP_NUM_TASKS") == launcher.size && Number("SLURM_PROCID") == launcher.rank;
}

// Sets `id` to a name that all ranks of the launch share and no other has. It stays empty if the launcher
// gives no such name.
void NameLaunch(const Launcher& launcher, pid_t server, Name& id) {
  if (launcher.family != nullptr && strcmp(launcher.family, "openmpi") == 0) {
    // Version 4's namespace has only 16 bits of mpirun's host and pid.
    (void)snprintf(id, sizeof id, "%s %s", launcher.job, Variable("OMPI_MCA_orte_hnp_uri"));
    return;
  }
  if (server != 0 ? NameByHydraProxy(server, id) : IsSet("PMI_PORT") && NameByHydraAncestor(id)) return;
  if (IsSlurmTask(launcher)) {
    (void)snprintf(id, sizeof id, "slurm %s.%s", Variable("SLURM_JOB_ID"), Variable("SLURM_STEP_ID"));
  } else {
    (void)snprintf(id, sizeof id, "%s",
                   Variable(launcher.family == nullptr ? "PMIX_NAMESPACE" : "PMI_KVSNAME"));
  }
}

void DescribeCommand(MetadataRecord& metadata) {
  const ProcFile command(getpid(), "cmdline");
  metadata.BeginList("command");
  for (const char* word = command.begin(); word < command.end(); word = ProcFile::After(word))
    metadata.Text(nullptr, word);
  if (command.IsCut()) metadata.Text(nullptr, "…");
  metadata.EndList();
  char* folder = getcwd(nullptr, 0);
  metadata.Text("cwd", folder == nullptr ? "" : folder);
  free(folder);
}

// The kernel puts the environment between the arguments and the program's path, and setenv puts it elsewhere.
bool IsInherited(const char* value) {
  const auto address = reinterpret_cast<uintptr_t>(value);
  return address > reinterpret_cast<uintptr_t>(program_invocation_name) && address < getauxval(AT_EXECFN);
}

// Under "mpirun pytest" the rank itself names each test in turn, and the launch belongs to none of them.
void DescribeTest(MetadataRecord& metadata) {
  for (const char* variable : kTestVariables) {
    const char* name = Variable(variable);
    if (*name == '\0' || !IsInherited(name)) continue;
    metadata.Text("test", name, strnlen(name, kMaxTestName));
    return;
  }
}

}  // namespace

Launcher LauncherFromEnvironment(const char* likely_family) {
  const Variables* found = nullptr;
  for (const Variables& launcher : kLaunchers) {
    if (Number(launcher.size) > 0 && (found == nullptr || strcmp(launcher.family, likely_family) == 0))
      found = &launcher;
  }
  if (found == nullptr) return {nullptr, 1, 0, ""};
  return {found->family, Number(found->size), Number(found->rank), Variable(found->job)};
}

void DescribeLaunch(MetadataRecord& metadata, const Launcher& launcher) {
  const int saved_errno = errno;
  const pid_t server = PmiServer();
  Name id = {};
  NameLaunch(launcher, server, id);
  metadata.BeginObject("launch").Text("id", id).Number("server", server);
  DescribeCommand(metadata);
  DescribeTest(metadata);
  metadata.EndObject();
  errno = saved_errno;
}

}  // namespace rankscope::probe
