#include "addon/exports.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "addon/background.h"
#include "addon/bulk/request.h"

namespace rankscope {
namespace {

using bulk::Scan;

// Scans that share one pass over a table. Memory is freed on finishing, without waiting for garbage
// collection.
class Pass {
 public:
  Pass(size_t stride, std::vector<std::unique_ptr<Scan>> scans) : stride_(stride), scans_(std::move(scans)) {}

  void Accept(const uint8_t* bytes, size_t length) {
    const std::lock_guard lock(mutex_);
    for (size_t left = length / stride_; left > 0;) {
      const bulk::Rows rows = {bytes, stride_, std::min(left, bulk::kBlockRows), next_row_};
      for (const auto& scan : scans_) scan->Accept(rows);
      bytes += rows.count * stride_;
      next_row_ += rows.count;
      left -= rows.count;
    }
  }

  std::vector<std::vector<double>> Finish(uint32_t* row_numbers, size_t capacity) {
    std::vector<std::vector<double>> results;
    for (const auto& scan : TakeScans()) results.push_back(scan->Finish(row_numbers, capacity));
    return results;
  }

  std::vector<std::unique_ptr<Scan>> TakeScans() {
    const std::lock_guard lock(mutex_);
    return std::exchange(scans_, {});
  }

 private:
  std::mutex mutex_;
  size_t stride_;
  uint64_t next_row_ = 0;
  std::vector<std::unique_ptr<Scan>> scans_;
};

Napi::Value Accept(const std::shared_ptr<Pass>& pass, const Napi::CallbackInfo& info) {
  auto bytes = info[0].As<Napi::Uint8Array>();
  return InBackground(
      info.Env(),
      [pass, data = bytes.Data(), length = bytes.ByteLength()] {
        pass->Accept(data, length);
        return true;
      },
      [pin = Pin(bytes)](Napi::Env env, bool /*done*/) { return env.Undefined(); });
}

Napi::Value Finish(const std::shared_ptr<Pass>& pass, const Napi::CallbackInfo& info) {
  auto rows = info[0].As<Napi::Uint32Array>();
  return InBackground(
      info.Env(),
      [pass, data = rows.Data(), capacity = rows.ByteLength() / sizeof(uint32_t)] {
        return pass->Finish(data, capacity);
      },
      [pin = Pin(rows)](Napi::Env env, const std::vector<std::vector<double>>& results) {
        Napi::Array arrays = Napi::Array::New(env);
        for (const std::vector<double>& result : results) {
          Napi::Float64Array array = Napi::Float64Array::New(env, result.size());
          std::copy(result.begin(), result.end(), array.Data());
          arrays.Set(arrays.Length(), array);
        }
        return arrays;
      });
}

Napi::Value StartPass(const Napi::CallbackInfo& info) {
  const size_t stride = bulk::ReadCount(info[0], 1, UINT32_MAX);
  const auto requests = info[1].As<Napi::Array>();
  std::vector<std::unique_ptr<Scan>> scans;
  scans.reserve(requests.Length());
  for (uint32_t index = 0; index < requests.Length(); ++index) {
    scans.push_back(bulk::ReadScanRequest(requests.Get(index).As<Napi::Object>(), stride));
  }
  const auto pass = std::make_shared<Pass>(stride, std::move(scans));
  const Napi::Env env = info.Env();
  Napi::Object handle = Napi::Object::New(env);
  handle.Set("accept",
             Napi::Function::New(env, [pass](const Napi::CallbackInfo& call) { return Accept(pass, call); }));
  handle.Set("finish",
             Napi::Function::New(env, [pass](const Napi::CallbackInfo& call) { return Finish(pass, call); }));
  handle.Set("discard",
             Napi::Function::New(env, [pass](const Napi::CallbackInfo& /*call*/) { pass->TakeScans(); }));
  return handle;
}

}  // namespace

void ExportBulk(Napi::Env env, Napi::Object exports) {
  exports.Set("startPass", Napi::Function::New(env, StartPass));
}

}  // namespace rankscope
