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

// Calls `visit(order, name, bytes)` for each.
template <class Visit>
void ForEachOrder(std::string_view orders, Visit visit) {
  const auto take = [&orders](size_t size) {
    if (size > orders.size()) throw std::runtime_error("a message is cut short");
    const std::string_view taken = orders.substr(0, size);
    orders.remove_prefix(size);
    return taken;
  };
  while (!orders.empty()) {
    Order order{};
    memcpy(&order, take(sizeof order).data(), sizeof order);
    const std::string name(take(order.name_size));
    visit(order, name, take(order.size));
  }
}

}  // namespace rankscope::format
