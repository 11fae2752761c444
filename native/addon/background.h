#pragma once

#include <napi.h>

#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace rankscope {

// Keeps a typed array alive while another thread uses its memory.
inline std::shared_ptr<Napi::ObjectReference> Pin(const Napi::Object& array) {
  return std::make_shared<Napi::ObjectReference>(Napi::Persistent(array));
}

// Runs `work()` off the JavaScript thread and resolves with `convert(env, result)`. An exception from
// `work` rejects the promise with its message.
template <class Work, class Convert>
Napi::Promise InBackground(Napi::Env env, Work work, Convert convert) {
  class Worker : public Napi::AsyncWorker {
   public:
    Worker(Napi::Env owner, Work job, Convert converter)
        : AsyncWorker(owner), deferred_(owner), work_(std::move(job)), convert_(std::move(converter)) {}
    Napi::Promise Promise() const { return deferred_.Promise(); }

   private:
    void Execute() override { result_.emplace(work_()); }
    void OnOK() override { deferred_.Resolve(convert_(Env(), *result_)); }
    void OnError(const Napi::Error& error) override { deferred_.Reject(error.Value()); }

    Napi::Promise::Deferred deferred_;
    Work work_;
    Convert convert_;
    std::optional<std::invoke_result_t<Work>> result_;
  };

  auto* worker = new Worker(env, std::move(work), std::move(convert));  // Deletes itself when done.
  Napi::Promise promise = worker->Promise();
  worker->Queue();
  return promise;
}

}  // namespace rankscope
