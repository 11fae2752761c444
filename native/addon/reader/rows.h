#pragma once

// Setting a property through Node-API is slow, so what is numerous crosses to JavaScript as rows of a
// Float64Array. The build generates a reader for each struct here, in extension/generated/rows.ts.

namespace rankscope::rows {

// It has no default, so a row that lacks a column does not compile.
class Column {
 public:
  template <class Number>
  Column(Number number) : number_(static_cast<double>(number)) {}

 private:
  [[maybe_unused]] double number_;
};

// Times are in seconds. Sites, communicators, datatypes and operators are numbers that are local to a
// process.

// What a current call or a pending request needs in order to end.
struct WaitCondition {
  Column site, communicator, peer, tag, sequence, time;
  Column start_id, call_id, bytes, source, source_tag, flags, room;
};

struct PastCall {
  Column site, communicator, peer, tag, sequence, time;
  Column ended, end_time, result;
};

struct Channel {
  Column communicator, peer, tag, site, mixed_tags, sent, received;
};

struct Counter {
  Column site, peer, calls, bytes_sent, bytes_received, seconds;
};

struct Block {
  Column peer, datatype, count, displacement;
};

struct Capture {
  Column site, communicator, peer, tag, sequence, time;
  Column process, id, call_id, ordinal, call_number, op;
  Column receive, in_place, on_device, array, address_high, address_low, datatype, size, captured_size;
  Column block_count, leading_size;
};

}  // namespace rankscope::rows
