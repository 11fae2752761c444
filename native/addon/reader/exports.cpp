#include "addon/exports.h"

#include <algorithm>
#include <memory>

#include "addon/background.h"
#include "addon/reader/to_javascript.h"

namespace rankscope {
namespace reader {
namespace {

// Clamped, so that Infinity means no limit.
uint64_t ToCount(const Napi::Value& value) {
  const double number = value.As<Napi::Number>().DoubleValue();
  return number > 0 ? static_cast<uint64_t>(std::min(number, 0x1p62)) : 0;
}

std::vector<uint32_t> ToSortedNumbers(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<uint32_t> numbers(array.Length());
  for (uint32_t index = 0; index < numbers.size(); ++index) numbers[index] = ToCount(array.Get(index));
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

template <class Convert>
auto Optional(const Napi::Object& object, const char* name, Convert convert) {
  const Napi::Value value = object.Get(name);
  return value.IsUndefined() ? std::nullopt : std::optional(convert(value));
}

Query ToQuery(const Napi::Object& object) {
  IndexFilter shared;
  shared.id = Optional(object, "id", ToCount);
  shared.first_sequence = Optional(object, "firstSequence", ToCount).value_or(shared.first_sequence);
  shared.last_sequence = Optional(object, "lastSequence", ToCount).value_or(shared.last_sequence);
  shared.first_arrival = Optional(object, "firstArrival", ToCount).value_or(shared.first_arrival);
  shared.last_arrival = Optional(object, "lastArrival", ToCount).value_or(shared.last_arrival);
  shared.direction = Optional(object, "receive", [](const Napi::Value& receive) {
    return receive.ToBoolean() ? format::Direction::kReceive : format::Direction::kSend;
  });
  Query query{{},
              object.Get("since").As<Napi::Number>(),
              object.Get("newestFirst").ToBoolean(),
              ToCount(object.Get("skip")),
              ToCount(object.Get("limit"))};
  const auto processes = object.Get("processes").As<Napi::Array>();
  for (uint32_t index = 0; index < processes.Length(); ++index) {
    const auto selection = processes.Get(index).As<Napi::Object>();
    IndexFilter& filter = query.processes.emplace_back(ToCount(selection.Get("process")), shared).second;
    filter.sites = Optional(selection, "sites", ToSortedNumbers);
    filter.communicator = Optional(selection, "communicator", ToCount);
  }
  return query;
}

class ReaderObject : public Napi::ObjectWrap<ReaderObject> {
 public:
  explicit ReaderObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        reader_(std::make_shared<RecordingReader>(info[0].As<Napi::String>(), info[1].As<Napi::String>(),
                                                  ToCount(info[2]))) {}

  Napi::Value Refresh(const Napi::CallbackInfo& info) {
    const auto running = info[0].IsBoolean() ? std::optional(info[0].ToBoolean().Value()) : std::nullopt;
    return InBackground(
        info.Env(), [reader = reader_, running] { return reader->Refresh(running); }, RefreshedToJavaScript);
  }

  Napi::Value Continue(const Napi::CallbackInfo& info) {
    auto work = [reader = reader_, running = info[0].ToBoolean().Value()] {
      return reader->Continue(running);
    };
    return InBackground(info.Env(), std::move(work), RefreshedToJavaScript);
  }

  Napi::Value CountCalls(const Napi::CallbackInfo& info) {
    const auto lists = info[0].As<Napi::Array>();
    std::vector<std::vector<uint32_t>> ignored(lists.Length());
    for (uint32_t index = 0; index < ignored.size(); ++index)
      ignored[index] = ToSortedNumbers(lists.Get(index));
    auto work = [reader = reader_, ignored = std::move(ignored)] { return reader->CountCalls(ignored); };
    return InBackground(info.Env(), std::move(work), [](Napi::Env env, const std::vector<uint64_t>& counts) {
      auto array = Napi::Float64Array::New(env, counts.size());
      std::copy(counts.begin(), counts.end(), array.Data());
      return array;
    });
  }

  Napi::Value Find(const Napi::CallbackInfo& info) {
    auto work = [reader = reader_, query = ToQuery(info[0].As<Napi::Object>())] {
      return reader->Find(query);
    };
    return InBackground(info.Env(), std::move(work), PageToJavaScript);
  }

  Napi::Value Payload(const Napi::CallbackInfo& info) {
    auto into = info[3].As<Napi::Uint8Array>();
    auto work = [reader = reader_, process = ToCount(info[0]), id = ToCount(info[1]),
                 offset = ToCount(info[2]), bytes = into.Data(),
                 length = into.ByteLength()] { return reader->Copy(process, id, offset, bytes, length); };
    return InBackground(info.Env(), std::move(work),
                        [pin = Pin(into)](Napi::Env env, std::optional<uint64_t> size) {
                          return size ? Napi::Value::From(env, *size) : env.Null();
                        });
  }

  Napi::Value Events(const Napi::CallbackInfo& info) {
    const EventRequest request{ToCount(info[1]), ToCount(info[2]),
                               static_cast<format::RecordKind>(ToCount(info[3]))};
    auto work = [reader = reader_, process = ToCount(info[0]), request] {
      return reader->Events(process, request);
    };
    return InBackground(info.Env(), std::move(work), EventsToJavaScript);
  }

  Napi::Value SetCopies(const Napi::CallbackInfo& info) {
    const auto lines = info[1].As<Napi::Array>();
    Copies copies;
    for (uint32_t index = 0; index < lines.Length(); ++index)
      copies.push_back(ToSortedNumbers(lines.Get(index)));
    auto work = [reader = reader_, process = ToCount(info[0]), copies = std::move(copies)] {
      reader->SetCopies(process, copies);
      return true;
    };
    return InBackground(info.Env(), std::move(work), [](Napi::Env env, bool) { return env.Undefined(); });
  }

  Napi::Value Watch(const Napi::CallbackInfo& info) {
    auto work = [reader = reader_, process = ToCount(info[0]), sites = ToSortedNumbers(info[1]),
                 watched = info[2].ToBoolean().Value()] {
      reader->SetWatched(process, sites, watched);
      return true;
    };
    return InBackground(info.Env(), std::move(work), [](Napi::Env env, bool) { return env.Undefined(); });
  }

  const std::shared_ptr<RecordingReader>& reader() const { return reader_; }

 private:
  std::shared_ptr<RecordingReader> reader_;
};

}  // namespace

std::shared_ptr<RecordingReader> ReaderOf(const Napi::Value& object) {
  return ReaderObject::Unwrap(object.As<Napi::Object>())->reader();
}

}  // namespace reader

void ExportReader(Napi::Env env, Napi::Object exports) {
  using reader::ReaderObject;
  exports.Set("RecordingReader", ReaderObject::DefineClass(
                                     env, "RecordingReader",
                                     {ReaderObject::InstanceMethod("refresh", &ReaderObject::Refresh),
                                      ReaderObject::InstanceMethod("continue", &ReaderObject::Continue),
                                      ReaderObject::InstanceMethod("countCalls", &ReaderObject::CountCalls),
                                      ReaderObject::InstanceMethod("find", &ReaderObject::Find),
                                      ReaderObject::InstanceMethod("payload", &ReaderObject::Payload),
                                      ReaderObject::InstanceMethod("events", &ReaderObject::Events),
                                      ReaderObject::InstanceMethod("setCopies", &ReaderObject::SetCopies),
                                      ReaderObject::InstanceMethod("watch", &ReaderObject::Watch)}));
}

}  // namespace rankscope
