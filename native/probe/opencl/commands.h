#pragma once

#include "probe/opencl/call.h"
#include "probe/opencl/kernels.h"
#include "probe/opencl/snapshots.h"

namespace rankscope::probe::opencl {

struct Range {
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

// A launch or a transfer, created just before it is enqueued. If `listed`, it gets a metadata record and a
// device time.
class Command {
 public:
  Command(Call& call, cl_command_queue queue, cl_event* event, bool listed);
  ~Command();
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  // The event argument for the driver: the program's, or a private one if the layer needs an event.
  cl_event* event() const { return event_; }
  void RecordTransfer(cl_mem buffer, size_t size);

 protected:
  // Completes and writes the command's record, then takes the requested snapshots. Call it only after
  // success.
  void Record(MetadataRecord& metadata, const Kernel* kernel, cl_mem buffer);
  bool listed() const { return number_ != 0; }
  uint64_t number() const { return number_; }
  uint32_t site() const { return site_; }
  void RequireEvent() {
    if (event_ == nullptr) event_ = &private_event_;
  }

 private:
  uint32_t site_;
  cl_command_queue queue_;
  cl_event* event_;
  cl_event private_event_ = nullptr;
  uint64_t number_ = 0;
  int64_t enqueued_ = 0;
  bool requested_;
};

class Launch : public Command {
 public:
  Launch(Call& call, cl_kernel kernel, const Range& range, const WaitList& wait_list, cl_event* event)
      : Launch(call, FindKernel(kernel), range, wait_list, event) {}
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // The program's wait list, plus the snapshot reads that must come first.
  WaitList wait_list() const { return mark_ == nullptr ? wait_list_ : WaitList{wait_list_.queue, 1, &mark_}; }
  cl_int End(cl_int status);

 private:
  Launch(Call& call, Kernel* kernel, const Range& range, const WaitList& wait_list, cl_event* event);
  void SnapshotBefore();

  Kernel* kernel_;
  Range range_;
  WaitList wait_list_;
  cl_uint own_waits_;  // How many of the events are the program's.
  cl_event* waits_ = nullptr;
  cl_event mark_ = nullptr;  // Under --check-kernels, the only event to wait for.
  bool watched_ = false;
};

void ExplainLaunch(MetadataRecord& error, cl_command_queue queue, cl_kernel kernel, const Range& range);

}  // namespace rankscope::probe::opencl
