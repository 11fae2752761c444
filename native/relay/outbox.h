#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "format/orders.h"

namespace rankscope::relay {

// Adds the commands for one process's folder to a sync batch. The host executes them in order.
class Outbox {
 public:
  Outbox(std::string& orders, std::string folder) : orders_(orders), folder_(std::move(folder)) {}

  void Add(format::OrderKind kind, const std::string& file, uint64_t number = 0,
           std::string_view bytes = {}) {
    const std::string name = folder_ + "/" + file;
    const format::Order order{kind, static_cast<uint16_t>(name.size()), static_cast<uint32_t>(bytes.size()),
                              number};
    orders_.append(format::BytesOf(order)).append(name).append(bytes);
  }

  void Write(const std::string& file, uint64_t offset, std::string_view bytes) {
    Add(format::OrderKind::kWrite, file, offset, bytes);
  }

 private:
  std::string& orders_;
  std::string folder_;
};

}  // namespace rankscope::relay
