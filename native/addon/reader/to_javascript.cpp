#include "addon/reader/to_javascript.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>

namespace rankscope::reader {
namespace {

// Setting a property through Node-API is slow, so what is numerous crosses as rows of a Float64Array.
class Rows {
 public:
  template <class... Numbers>
  void Add(Numbers... numbers) {
    (numbers_.push_back(static_cast<double>(numbers)), ...);
  }

  Napi::Value ToJavaScript(Napi::Env env) const {
    auto array = Napi::Float64Array::New(env, numbers_.size());
    std::copy(numbers_.begin(), numbers_.end(), array.Data());
    return array;
  }

 private:
  std::vector<double> numbers_;
};

// Copied, because the editor's engine forbids buffers whose memory it does not own.
Napi::Value Bytes(Napi::Env env, const std::vector<uint8_t>& bytes) {
  auto array = Napi::Uint8Array::New(env, bytes.size());
  std::copy(bytes.begin(), bytes.end(), array.Data());
  return array;
}

template <class Item, class Convert>
Napi::Array List(Napi::Env env, const std::vector<Item>& items, Convert convert) {
  auto array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); ++index) array.Set(index, convert(items[index]));
  return array;
}

Napi::Object Record(Napi::Env env, std::initializer_list<std::pair<const char*, double>> numbers) {
  auto object = Napi::Object::New(env);
  for (const auto& [name, number] : numbers) object.Set(name, number);
  return object;
}

// The starts of one MPI_Startall share a call id but not a tick.
uint64_t IdOfStart(const format::Call& call, const Clock& clock) {
  return (call.begin - clock.start_ticks + (call.id >> format::kOrdinalBits << format::kOrdinalBits)) %
         (uint64_t{1} << 53);
}

void AddCall(Rows& rows, const format::Call& call, const Clock& clock) {
  rows.Add(call.site, call.communicator, call.peer, call.tag, call.sequence, clock.At(call.begin));
}

void AddDemand(Rows& rows, const format::Call& call, const format::Demand& demand, const Clock& clock) {
  rows.Add(IdOfStart(call, clock), demand.call, demand.bytes, demand.source, demand.source_tag, demand.flags);
}

Napi::Value Channels(Napi::Env env, const std::vector<format::Channel>& channels) {
  Rows rows;
  for (const format::Channel& channel : channels) {
    rows.Add(channel.communicator, channel.peer, channel.tag, channel.site, channel.mixed_tags, channel.sent,
             channel.received);
  }
  return rows.ToJavaScript(env);
}

Napi::Value LastCalls(Napi::Env env, const std::vector<format::Call>& calls, const Clock& clock) {
  Rows rows;
  for (const format::Call& call : calls) {
    AddCall(rows, call, clock);
    rows.Add(call.end != 0, clock.At(call.end), call.result);
  }
  return rows.ToJavaScript(env);
}

Napi::Value Thread(Napi::Env env, const ThreadState& thread, const Clock& clock) {
  const format::ThreadHeader& header = thread.header;
  auto object = Record(env, {{"threadId", header.thread_id},
                             {"calls", static_cast<double>(header.calls)},
                             {"thinned", static_cast<double>(header.thinned)},
                             {"currentCounter", header.current_counter},
                             {"attributeCallbacks", header.attribute_callbacks},
                             {"pollCounter", header.poll_counter},
                             {"lastPollTime", clock.At(header.last_poll_ticks)}});
  Rows counters;
  for (const format::Counter& counter : thread.counters) {
    counters.Add(counter.site, counter.peer, counter.calls, counter.bytes_sent, counter.bytes_received,
                 static_cast<double>(counter.ticks) * clock.seconds_per_tick);
  }
  object.Set("counters", counters.ToJavaScript(env));
  Rows current;
  if (thread.current) {
    AddCall(current, *thread.current, clock);
    AddDemand(current, *thread.current,
              header.demand.call == thread.current->id ? header.demand : format::Demand{}, clock);
  }
  object.Set("current", current.ToJavaScript(env));
  object.Set("lastCalls", LastCalls(env, thread.last_calls, clock));
  object.Set("channels", Channels(env, thread.channels));
  return object;
}

Napi::Value Process(Napi::Env env, const ProcessState& state) {
  const format::ProcessHeader& header = state.header;
  auto object = Record(env, {{"process", state.process},
                             {"pid", header.pid},
                             {"startTime", state.clock.start_seconds},
                             {"startTicksHigh", static_cast<double>(state.clock.start_ticks >> 32)},
                             {"startTicksLow", static_cast<double>(state.clock.start_ticks & UINT32_MAX)},
                             {"secondsPerTick", state.clock.seconds_per_tick},
                             {"exitCode", header.exit_code},
                             {"stopErrno", header.stop_errno},
                             {"evictedCalls", static_cast<double>(header.evicted_calls)},
                             {"cutCaptures", static_cast<double>(header.cut_captures)}});
  object.Set("alive", state.alive);
  if (!state.copy_folder.empty()) {
    auto copy = Record(env, {{"clockOffset", 1e-9 * static_cast<double>(header.relay.clock_offset)}});
    copy.Set("folder", state.copy_folder);
    copy.Set("final", header.relay.origin == format::Origin::kFinalCopy);
    object.Set("copy", copy);
  }
  if (header.timers_end_ticks != 0) object.Set("timersEnd", state.clock.At(header.timers_end_ticks));
  object.Set("exited", header.exited != 0);
  object.Set("threads",
             List(env, state.threads, [&](const auto& thread) { return Thread(env, thread, state.clock); }));
  Rows requests;
  for (const format::ListedRequest& request : state.requests) {
    AddCall(requests, request.start, state.clock);
    AddDemand(requests, request.start, request.demand, state.clock);
  }
  object.Set("crash", Bytes(env, state.crash));
  object.Set("requests", requests.ToJavaScript(env));
  object.Set("newFacts", Bytes(env, state.new_facts));
  object.Set("damage", List(env, state.damage, [](const std::string& text) { return text; }));
  return object;
}

}  // namespace

Napi::Value RefreshedToJavaScript(Napi::Env env, const Refreshed& refreshed) {
  auto object = Napi::Object::New(env);
  object.Set("running", refreshed.running);
  object.Set("number", refreshed.number);
  object.Set("more", refreshed.more);
  object.Set("processes",
             List(env, refreshed.processes, [env](const auto& state) { return Process(env, state); }));
  return object;
}

Napi::Value PageToJavaScript(Napi::Env env, const Page& page) {
  Rows captures;
  Rows blocks;
  std::vector<uint8_t> bytes;
  for (const auto& [process, clock, capture] : page.matches) {
    const format::Buffer& buffer = capture.buffer;
    AddCall(captures, capture.call, clock);
    captures.Add(process, capture.id, IdOfStart(capture.call, clock), capture.call.number, capture.call.op,
                 buffer.direction == format::Direction::kReceive, (buffer.flags & format::kInPlace) != 0,
                 buffer.address >> 32, buffer.address & UINT32_MAX, buffer.datatype, buffer.size,
                 buffer.captured, capture.blocks.size(), capture.bytes.size());
    for (const format::Block& block : capture.blocks)
      blocks.Add(block.peer, block.datatype, block.count, block.displacement);
    bytes.insert(bytes.end(), capture.bytes.begin(), capture.bytes.end());
  }
  auto object = Record(env, {{"total", static_cast<double>(page.total)}});
  object.Set("captures", captures.ToJavaScript(env));
  object.Set("blocks", blocks.ToJavaScript(env));
  object.Set("leadingBytes", Bytes(env, bytes));
  return object;
}

Napi::Value StepsToJavaScript(Napi::Env env, const StepPage& page) {
  auto object = Record(env, {{"next", static_cast<double>(page.next)}});
  object.Set("records", Bytes(env, page.records));
  object.Set("more", page.more);
  object.Set("lost", page.lost);
  return object;
}

}  // namespace rankscope::reader
