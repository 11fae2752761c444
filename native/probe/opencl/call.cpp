#include "probe/opencl/call.h"

#include "probe/core/routes.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {

Call::Call(const Function& function, Caller caller) : scope_(function, caller) {
  if (scope_) {
    site_ = &scope_.site();
  } else if (Thread* thread = CurrentThread()) {
    site_ = FindSite(*thread, function, caller);
  }
}

void Call::Begin(uint64_t bytes) {
  if (scope_) {
    scope_.Begin({}, bytes);
    if (scope_.kept() && bytes > 0) KeepSiteCounts(scope_.thread(), scope_.call());
    return;
  }
  MarkChanged(*site_);
  ++site_->calls;
  ++site_->last_counter->calls;
}

void Call::End(int status) {
  if (scope_ && IsStillRecorded()) scope_.End(status);
}

void Call::TraceHost(const void* memory, const void* host, const Transfer& transfer) {
  constexpr uint8_t kMaxTraces = 4;
  uint8_t& traces = site_->buffers_noted[0];
  if (!scope_ || host == nullptr || traces >= kMaxTraces) return;
  ++traces;
  if (!HasRoomForMinorMetadata("the variables behind buffers")) return;
  const auto address = reinterpret_cast<uintptr_t>(host);
  MetadataRecord origin("buffer.origin");
  origin.Number("site", site())
      .Text("direction", transfer.direction == format::Direction::kSend ? "send" : "receive");
  origin.Hex("address", address).Number("datatype", 0).Number("count", static_cast<int64_t>(transfer.size));
  AddRoutesTo(origin, address, site_->return_address);
  origin.Write();
  MetadataRecord("opencl.host")
      .Number("id", static_cast<int64_t>(IdOf(memory)))
      .Number("site", site())
      .Hex("address", address)
      .Write();
}

void Call::CaptureOnDevice(cl_mem buffer, size_t offset, const WaitList& after_write,
                           const Transfer& transfer) {
  captured_ = true;
  const uint64_t kept = Min(transfer.size, scope_.capture_limit());
  const format::Buffer source{
      reinterpret_cast<uintptr_t>(transfer.host), transfer.size, kept, 0, transfer.direction, 0};
  ReadBack(buffer, after_write, {scope_.call(), source, offset});
}

void Call::Record(const Transfer& transfer) {
  format::Counter& counter = *site_->last_counter;
  const bool sent = transfer.direction == format::Direction::kSend;
  (sent ? counter.bytes_sent : counter.bytes_received) += transfer.size;
  if (scope_ && transfer.host != nullptr && !captured_)
    CaptureBytes(scope_, transfer.direction, transfer.host, transfer.size);
}

}  // namespace rankscope::probe::opencl
