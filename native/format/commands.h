#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "format/relay.h"

namespace rankscope::format {

template <class T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Calls `visit(command, name, bytes)` for each command in the buffer.
template <class Visit>
void ForEachCommand(std::string_view commands, Visit visit) {
  const auto take = [&commands](size_t size) {
    if (size > commands.size()) throw std::runtime_error("a message is cut short");
    const std::string_view taken = commands.substr(0, size);
    commands.remove_prefix(size);
    return taken;
  };
  while (!commands.empty()) {
    Command command{};
    memcpy(&command, take(sizeof command).data(), sizeof command);
    const std::string name(take(command.name_size));
    visit(command, name, take(command.size));
  }
}

}  // namespace rankscope::format
