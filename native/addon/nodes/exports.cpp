#include "addon/exports.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "addon/background.h"
#include "addon/launch/system.h"
#include "addon/nodes/sync_batch.h"
#include "format/clock.h"

namespace rankscope {
namespace {

using launch::Checked;

// Ranks must be told the port before it is known whether the job spans nodes, and Node binds only to listen.
Napi::Value ReservePort(const Napi::CallbackInfo& call) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  if (inet_pton(AF_INET, call[0].ToString().Utf8Value().c_str(), &address.sin_addr) != 1)
    throw std::invalid_argument("not an IPv4 address");
  launch::Descriptor reserved(Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  socklen_t size = sizeof address;
  Checked(bind(reserved.Get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  Checked(getsockname(reserved.Get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  auto result = Napi::Object::New(call.Env());
  result.Set("port", ntohs(address.sin_port));
  result.Set("fd", reserved.Release());
  return result;
}

Napi::Value StoreSyncBatch(const Napi::CallbackInfo& call) {
  const auto bytes = call[1].As<Napi::Uint8Array>();
  auto work = [recording = call[0].ToString().Utf8Value(),
               commands = std::string(reinterpret_cast<const char*>(bytes.Data()), bytes.ByteLength())] {
    nodes::StoreSyncBatch(recording, commands);
    return true;
  };
  return InBackground(call.Env(), std::move(work), [](Napi::Env env, bool) { return env.Undefined(); });
}

Napi::Value Epoch(const Napi::CallbackInfo& call) { return Napi::BigInt::New(call.Env(), MonotonicEpoch()); }

}  // namespace

void ExportNodes(Napi::Env env, Napi::Object exports) {
  auto nodes = Napi::Object::New(env);
  nodes.Set("reservePort", Napi::Function::New(env, ReservePort));
  nodes.Set("storeSyncBatch", Napi::Function::New(env, StoreSyncBatch));
  nodes.Set("monotonicEpoch", Napi::Function::New(env, Epoch));
  exports.Set("nodes", nodes);
}

}  // namespace rankscope
