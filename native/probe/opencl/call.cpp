#include "probe/opencl/call.h"

namespace rankscope::probe::opencl {

Call::Call(const Function& function, Caller caller) : scope_(function, caller) {
  if (scope_) {
    site_ = &scope_.site();
  } else if (Thread* thread = CurrentThread()) {
    site_ = FindSite(*thread, function, caller);
  }
}

void Call::Begin(uint64_t bytes) {
  if (scope_) return scope_.Begin({}, bytes);
  ++site_->calls;
  ++site_->last_counter->calls;
}

void Call::End(int status) {
  if (scope_ && IsRecording()) scope_.End(status);
}

void Call::Record(const Transfer& transfer) {
  format::Counter& counter = *site_->last_counter;
  const bool sent = transfer.direction == format::Direction::kSend;
  (sent ? counter.bytes_sent : counter.bytes_received) += transfer.size;
  if (scope_ && transfer.host != nullptr)
    CaptureBytes(scope_, transfer.direction, transfer.host, transfer.size);
}

}  // namespace rankscope::probe::opencl
