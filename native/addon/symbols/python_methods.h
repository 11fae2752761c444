#pragma once

#include <libelf.h>

#include <cstdint>
#include <map>
#include <string>

namespace rankscope::symbols {

// The names by which scripts call the functions of a Python extension, such as mpi4py's `allreduce`. Packaged
// extensions are stripped, but their PyMethodDef and PyGetSetDef tables give each name before its function.
class PythonMethods {
 public:
  // Empty for a file that is no extension.
  PythonMethods(Elf* elf, const std::string& path);

  // Null unless the address is in such a function.
  const char* NameAt(uint64_t address) const;

 private:
  std::map<uint64_t, std::string> functions_;  // All of the file's, by their starts. Most have no name.
};

}  // namespace rankscope::symbols
