#include "addon/reader/to_javascript.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "addon/reader/rows.h"

namespace rankscope::reader {
namespace {

template <class Row>
Napi::Value Rows(Napi::Env env, const std::vector<Row>& rows) {
  auto array = Napi::Float64Array::New(env, rows.size() * sizeof(Row) / sizeof(double));
  if (!rows.empty()) memcpy(array.Data(), rows.data(), array.ByteLength());
  return array;
}

template <class Item, class Convert>
Napi::Value Rows(Napi::Env env, const std::vector<Item>& items, Convert convert) {
  std::vector<decltype(convert(items[0]))> rows;
  rows.reserve(items.size());
  for (const Item& item : items) rows.push_back(convert(item));
  return Rows(env, rows);
}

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

rows::WaitCondition DemandRow(const format::Call& call, const format::WaitCondition& wait_condition,
                              const Clock& clock) {
  const bool receives = (wait_condition.flags & format::kReceives) != 0;
  return {.site = call.site,
          .communicator = call.communicator,
          .peer = call.peer,
          .tag = call.tag,
          .sequence = call.sequence,
          .time = clock.At(call.begin),
          .start_id = IdOfStart(call, clock),
          .call_id = wait_condition.call - (receives ? 0 : wait_condition.detail),
          .bytes = wait_condition.bytes,
          .source = wait_condition.source,
          .source_tag = wait_condition.source_tag,
          .flags = wait_condition.flags,
          .room = receives ? wait_condition.detail : 0};
}

rows::PastCall PastCallRow(const format::Call& call, const Clock& clock) {
  return {.site = call.site,
          .communicator = call.communicator,
          .peer = call.peer,
          .tag = call.tag,
          .sequence = call.sequence,
          .time = clock.At(call.begin),
          .ended = call.end != 0,
          .end_time = clock.At(call.end),
          .result = call.result};
}

rows::Channel ChannelRow(const format::Channel& channel) {
  return {.communicator = channel.communicator,
          .peer = channel.peer,
          .tag = channel.tag,
          .site = channel.site,
          .mixed_tags = channel.mixed_tags,
          .sent = channel.sent,
          .received = channel.received};
}

rows::Counter CounterRow(const format::Counter& counter, const Clock& clock) {
  return {.site = counter.site,
          .peer = counter.peer,
          .calls = counter.calls,
          .bytes_sent = counter.bytes_sent,
          .bytes_received = counter.bytes_received,
          .seconds = static_cast<double>(counter.ticks) * clock.seconds_per_tick};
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
  object.Set("counters",
             Rows(env, thread.counters, [&](const auto& counter) { return CounterRow(counter, clock); }));
  std::vector<rows::WaitCondition> current;
  if (thread.current) {
    const bool has_demand = header.wait_condition.call == thread.current->id;
    current.push_back(
        DemandRow(*thread.current, has_demand ? header.wait_condition : format::WaitCondition{}, clock));
  }
  object.Set("current", Rows(env, current));
  std::vector<rows::PastCall> poll;
  if (thread.poll) poll.push_back(PastCallRow(*thread.poll, clock));
  object.Set("poll", Rows(env, poll));
  object.Set("lastCalls",
             Rows(env, thread.last_calls, [&](const auto& call) { return PastCallRow(call, clock); }));
  object.Set("channels", Rows(env, thread.channels, ChannelRow));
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
  object.Set("folder", state.folder);
  if (header.relay.origin != format::Origin::kProcess) {
    auto copy = Record(env, {{"clockOffset", 1e-9 * static_cast<double>(header.relay.clock_offset)}});
    copy.Set("final", header.relay.origin == format::Origin::kFinalCopy);
    object.Set("copy", copy);
  }
  if (header.timers_end_ticks != 0) object.Set("timersEnd", state.clock.At(header.timers_end_ticks));
  object.Set("exited", header.exited != 0);
  object.Set("threads",
             List(env, state.threads, [&](const auto& thread) { return Thread(env, thread, state.clock); }));
  object.Set("crash", Bytes(env, state.crash));
  object.Set("requests", Rows(env, state.requests, [&](const auto& request) {
               return DemandRow(request.start, request.wait_condition, state.clock);
             }));
  object.Set("newMetadata", Bytes(env, state.new_metadata));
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
  std::vector<rows::Capture> captures;
  std::vector<rows::Block> blocks;
  std::vector<uint8_t> bytes;
  for (const auto& [process, clock, capture] : page.matches) {
    const format::Buffer& buffer = capture.buffer;
    const format::Call& call = capture.call;
    captures.push_back({.site = call.site,
                        .communicator = call.communicator,
                        .peer = call.peer,
                        .tag = call.tag,
                        .sequence = call.sequence,
                        .time = clock.At(call.begin),
                        .process = process,
                        .id = capture.id,
                        .call_id = IdOfStart(call, clock),
                        .ordinal = call.id,
                        .call_number = call.number,
                        .op = call.op,
                        .receive = buffer.direction == format::Direction::kReceive,
                        .in_place = (buffer.flags & format::kInPlace) != 0,
                        .on_device = (buffer.flags & format::kOnDevice) != 0,
                        .array = buffer.flags >> format::kBufferArrayShift,
                        .address_high = buffer.address >> 32,
                        .address_low = buffer.address & UINT32_MAX,
                        .datatype = buffer.datatype,
                        .size = buffer.size,
                        .captured_size = buffer.captured,
                        .block_count = capture.blocks.size(),
                        .leading_size = capture.bytes.size()});
    for (const format::Block& block : capture.blocks) {
      blocks.push_back({.peer = block.peer,
                        .datatype = block.datatype,
                        .count = block.count,
                        .displacement = block.displacement});
    }
    bytes.insert(bytes.end(), capture.bytes.begin(), capture.bytes.end());
  }
  auto object = Record(env, {{"total", static_cast<double>(page.total)}});
  object.Set("captures", Rows(env, captures));
  object.Set("blocks", Rows(env, blocks));
  object.Set("leadingBytes", Bytes(env, bytes));
  return object;
}

Napi::Value EventsToJavaScript(Napi::Env env, const EventPage& page) {
  auto object = Record(env, {{"next", static_cast<double>(page.next)}});
  object.Set("records", Bytes(env, page.records));
  object.Set("more", page.more);
  object.Set("lost", page.lost);
  return object;
}

}  // namespace rankscope::reader
