#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "addon/background.h"
#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {

// The first query opens the file, so that opening also happens off the JavaScript thread.
struct LazyModule {
  std::string path;
  std::string build_id;
  std::optional<DebugInfo> info;
};

// Answers the queries about one module in order, on one worker thread at a time. Those that have waited go
// there together, since the trip costs more than most answers. Only the JavaScript thread may call it.
class QueryQueue : public std::enable_shared_from_this<QueryQueue> {
 public:
  using Query = std::function<Json(LazyModule&)>;

  QueryQueue(std::string path, std::string build_id)
      : module_{std::move(path), std::move(build_id), std::nullopt} {}

  Napi::Promise Ask(Napi::Env env, Query query) {
    waiting_.push_back({std::move(query), Napi::Promise::Deferred(env), {}, false});
    const Napi::Promise promise = waiting_.back().reply.Promise();
    if (!is_busy_) SendWaiting(env);
    return promise;
  }

 private:
  struct Entry {
    Query query;
    Napi::Promise::Deferred reply;
    std::string text;  // The answer, or why there is none.
    bool has_failed;
  };

  void SendWaiting(Napi::Env env) {
    is_busy_ = !waiting_.empty();
    if (!is_busy_) return;
    const auto self = shared_from_this();
    InBackground(
        env, [self, batch = std::exchange(waiting_, {})]() mutable { return self->Answer(std::move(batch)); },
        [self](Napi::Env owner, const std::vector<Entry>& batch) {
          self->SendWaiting(owner);
          for (const Entry& entry : batch) Reply(owner, entry);
          return owner.Undefined();
        });
  }

  std::vector<Entry> Answer(std::vector<Entry> batch) {
    for (Entry& entry : batch) {
      try {
        entry.text = entry.query(module_).text;
      } catch (const std::exception& error) {
        entry.text = error.what();
        entry.has_failed = true;
      }
    }
    return batch;
  }

  static void Reply(Napi::Env env, const Entry& entry) {
    if (entry.has_failed) {
      entry.reply.Reject(Napi::Error::New(env, entry.text).Value());
    } else {
      entry.reply.Resolve(Napi::String::New(env, entry.text));
    }
  }

  LazyModule module_;
  std::vector<Entry> waiting_;
  bool is_busy_ = false;
};

}  // namespace rankscope::symbols
