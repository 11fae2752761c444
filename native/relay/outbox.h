#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "format/commands.h"

namespace rankscope::relay {

// Adds the commands for one process's folder to a sync batch. The host executes them in order.
class Outbox {
 public:
  Outbox(std::string& commands, std::string folder) : commands_(commands), folder_(std::move(folder)) {}

  void Add(format::CommandKind kind, const std::string& file, uint64_t number = 0,
           std::string_view bytes = {}) {
    const std::string name = folder_ + "/" + file;
    const format::Command command{kind, static_cast<uint16_t>(name.size()),
                                  static_cast<uint32_t>(bytes.size()), number};
    commands_.append(format::BytesOf(command)).append(name).append(bytes);
  }

  void Write(const std::string& file, uint64_t offset, std::string_view bytes) {
    Add(format::CommandKind::kWrite, file, offset, bytes);
  }

 private:
  std::string& commands_;
  std::string folder_;
};

}  // namespace rankscope::relay
