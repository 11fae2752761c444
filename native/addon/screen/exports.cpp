// extension/recording/screens.ts has the types of what these functions take and give.

#include "addon/exports.h"

#include "addon/background.h"
#include "addon/bulk/request.h"
#include "addon/reader/to_javascript.h"
#include "addon/screen/event_screen.h"
#include "addon/screen/reduction_screen.h"

namespace rankscope {
namespace screen {
namespace {

constexpr size_t kMaxCellSize = 64;

uint32_t ToIndex(const Napi::Value& value) { return value.As<Napi::Number>().Uint32Value(); }

template <class Convert>
auto ToList(const Napi::Value& value, Convert convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(array))> items;
  for (uint32_t index = 0, length = array.Length(); index < length; ++index) {
    const Napi::HandleScope scope(value.Env());
    items.push_back(convert(array.Get(index).As<Napi::Object>()));
  }
  return items;
}

template <class T>
std::vector<T> ToVector(const Napi::Value& value) {
  const auto array = value.As<Napi::TypedArrayOf<T>>();
  return {array.Data(), array.Data() + array.ElementLength()};
}

Numbers ToNumbers(const Napi::Value& value) {
  const auto pairs = ToVector<uint32_t>(value);
  Numbers numbers;
  for (size_t at = 0; at + 1 < pairs.size(); at += 2) numbers[pairs[at]] = pairs[at + 1];
  return numbers;
}

Process ToProcess(const Napi::Object& process) {
  return {ToIndex(process.Get("id")),          process.Get("rank").As<Napi::Number>(),
          ToNumbers(process.Get("sites")),     ToNumbers(process.Get("communicators")),
          ToNumbers(process.Get("datatypes")), ToNumbers(process.Get("operators"))};
}

Shape ToShape(const Napi::Value& value) {
  static const std::map<std::string, Shape> kShapes = {{"reduce", Shape::kReduce},
                                                       {"allreduce", Shape::kAllreduce},
                                                       {"scan", Shape::kScan},
                                                       {"exscan", Shape::kExscan}};
  if (value.IsNull()) return Shape::kNoReduction;
  const auto found = kShapes.find(value.As<Napi::String>());
  return found == kShapes.end() ? Shape::kScatter : found->second;
}

Site ToSite(const Napi::Object& site) {
  return {ToIndex(site.Get("call")), ToShape(site.Get("shape")), site.Get("isAmongNeighbours").ToBoolean(),
          site.Get("isBuffered").ToBoolean(), site.Get("waitsForAll").ToBoolean()};
}

Datatype ToDatatype(const Napi::Object& datatype) {
  return {datatype.Get("size").As<Napi::Number>(), ToIndex(datatype.Get("signature"))};
}

Tables ToTables(const Napi::Value& value) {
  const auto tables = value.As<Napi::Object>();
  return {ToList(tables.Get("processes"), ToProcess), ToList(tables.Get("sites"), ToSite),
          ToList(tables.Get("datatypes"), ToDatatype), ToList(tables.Get("groups"), ToVector<int32_t>),
          ToVector<uint32_t>(tables.Get("groupOfCommunicator"))};
}

FoldType ToFoldType(const Napi::Value& value) {
  const auto fold = value.As<Napi::Object>();
  const size_t size = bulk::ReadCount(fold.Get("cellSize"), 1, kMaxCellSize);
  return {
      fold.Get("operator").As<Napi::String>(), size,
      ToList(fold.Get("parts"), [size](const Napi::Object& part) { return bulk::ReadField(part, size); })};
}

template <class Indexes>
Napi::Value IndexesToJavaScript(Napi::Env env, const Indexes& indexes) {
  auto array = Napi::Uint32Array::New(env, indexes.size());
  std::copy(indexes.begin(), indexes.end(), array.Data());
  return array;
}

Napi::Value ToJavaScript(Napi::Env env, const ScreenedReductions& result) {
  auto object = Napi::Object::New(env);
  object.Set("doubtedSites", IndexesToJavaScript(env, result.doubted_sites));
  object.Set("reductions", result.passed.reductions);
  object.Set("calls", result.passed.calls);
  object.Set("cut", result.passed.cut);
  return object;
}

Napi::Value ToJavaScript(Napi::Env env, const std::optional<std::vector<EventDigest>>& digests) {
  if (!digests) return env.Null();
  auto array = Napi::Array::New(env, digests->size());
  for (uint32_t index = 0; index < digests->size(); ++index) {
    auto object = reader::EventsToJavaScript(env, (*digests)[index].page).As<Napi::Object>();
    object.Set("sites", IndexesToJavaScript(env, (*digests)[index].sites));
    array.Set(index, object);
  }
  return array;
}

// A function that takes the screen's next step. It resolves with the share that is done, or at last the
// result.
template <class Screen>
Napi::Value Stepper(const Napi::Value& recording, std::shared_ptr<Screen> screen) {
  return Napi::Function::New(
      recording.Env(), [reader = reader::ReaderOf(recording), screen](const Napi::CallbackInfo& info) {
        const auto step = [reader, screen] {
          return reader->WithProcesses([&](const auto& processes) { return screen->Step(processes); });
        };
        return InBackground(info.Env(), step, [screen](Napi::Env env, double share) {
          return share < 1 ? Napi::Value::From(env, share) : ToJavaScript(env, screen->Result());
        });
      });
}

Napi::Value ScreenEvents(const Napi::CallbackInfo& info) {
  return Stepper(info[0], std::make_shared<EventScreen>(ToTables(info[1])));
}

Napi::Value ScreenReductions(const Napi::CallbackInfo& info) {
  const auto object = info[2].As<Napi::Object>();
  const auto folds = ToList(object.Get("folds"), [](const Napi::Object& fold) {
    return std::pair(std::pair(ToIndex(fold.Get("datatype")), ToIndex(fold.Get("operator"))),
                     ToFoldType(fold.Get("type")));
  });
  const ReductionRequest request{ToIndex(object.Get("firstArrival")),
                                 ToIndex(object.Get("lastArrival")),
                                 ToVector<uint32_t>(object.Get("doubtedSites")),
                                 {folds.begin(), folds.end()}};
  return Stepper(info[0], std::make_shared<ReductionScreen>(ToTables(info[1]), request));
}

// The part of some cells that lies in a range.
struct Cells {
  const uint8_t* bytes;
  size_t first;  // Within the range.
  size_t count;
};

Cells ToCells(const Napi::Value& value, size_t cell_size, size_t first, size_t end) {
  const auto cells = value.As<Napi::Object>();
  const auto view = cells.Get("view").As<Napi::DataView>();
  const size_t origin = bulk::ReadCount(cells.Get("first"), 0, SIZE_MAX / 2);
  const size_t from = std::max(first, origin);
  const size_t to = std::min(end, origin + view.ByteLength() / cell_size);
  if (from >= to) return {nullptr, 0, 0};
  return {static_cast<const uint8_t*>(view.Data()) + (from - origin) * cell_size, from - first, to - from};
}

Napi::Value DoubtedCells(const Napi::CallbackInfo& info) {
  PlainFold fold(ToFoldType(info[0]));
  const auto request = info[1].As<Napi::Object>();
  const size_t first = bulk::ReadCount(request.Get("first"), 0, SIZE_MAX / 2);
  const size_t end = bulk::ReadCount(request.Get("end"), first, first + UINT32_MAX);
  const auto cells_of = [&](const Napi::Value& cells) {
    return ToCells(cells, fold.cell_size(), first, end);
  };
  const auto results = ToList(request.Get("results"), [&](const Napi::Object& result) {
    return std::pair(cells_of(result.Get("cells")), ToIndex(result.Get("inputs")));
  });
  fold.Restart(end - first);
  auto next = results.begin();
  size_t accepted = 0;
  for (const Cells& input : ToList(request.Get("inputs"), cells_of)) {
    if (input.count != end - first) throw std::range_error("an input lacks cells");
    fold.Accept(input.bytes);
    for (++accepted; next != results.end() && next->second <= accepted; ++next)
      fold.Compare(next->first.bytes, next->first.first, next->first.count);
  }
  const std::vector<uint8_t>& doubts = fold.Finish();
  auto array = Napi::Uint8Array::New(info.Env(), doubts.size());
  std::copy(doubts.begin(), doubts.end(), array.Data());
  return array;
}

}  // namespace
}  // namespace screen

void ExportScreens(Napi::Env env, Napi::Object exports) {
  exports.Set("screenEvents", Napi::Function::New(env, screen::ScreenEvents));
  exports.Set("screenReductions", Napi::Function::New(env, screen::ScreenReductions));
  exports.Set("doubtedCells", Napi::Function::New(env, screen::DoubtedCells));
}

}  // namespace rankscope
