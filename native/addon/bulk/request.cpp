#include "addon/bulk/request.h"

#include <map>
#include <stdexcept>
#include <string>

namespace rankscope::bulk {
namespace {

constexpr size_t kMaxRows = UINT32_MAX;
constexpr size_t kMaxBuckets = 1U << 16U;
constexpr size_t kMaxCellsPerSide = 1024;

double ReadNumber(const Napi::Value& value) { return value.As<Napi::Number>().DoubleValue(); }

std::unique_ptr<Filter> ReadFilter(const Napi::Array& program, size_t stride) {
  std::vector<Step> steps(program.Length());
  for (uint32_t index = 0; index < program.Length(); ++index) {
    const auto source = program.Get(index).As<Napi::Object>();
    Step& step = steps[index];
    step.operation = source.Get("operation").As<Napi::String>();
    if (step.operation == "field") step.field = ReadField(source.Get("field"), stride);
    if (step.operation == "constant") {
      step.high = ReadNumber(source.Get("high"));
      step.low = ReadNumber(source.Get("low"));
    }
  }
  return NewFilter(steps);
}

GridShape ReadGridShape(const Napi::Object& request) {
  const size_t height = ReadCount(request.Get("height"), 1, kMaxRows);
  const size_t width = ReadCount(request.Get("width"), 1, kMaxRows);
  return {height, width, ReadCount(request.Get("margin"), 0, (std::min(height, width) - 1) / 2),
          ReadCount(request.Get("cellsDown"), 1, kMaxCellsPerSide),
          ReadCount(request.Get("cellsAcross"), 1, kMaxCellsPerSide)};
}

}  // namespace

Field ReadField(const Napi::Value& value, size_t stride) {
  static const std::map<std::string, Encoding> kEncodings = {
      {"signed", Encoding::kSigned},  {"char", Encoding::kSigned},   {"unsigned", Encoding::kUnsigned},
      {"wchar", Encoding::kUnsigned}, {"byte", Encoding::kUnsigned}, {"pointer", Encoding::kUnsigned},
      {"bool", Encoding::kBool},      {"float", Encoding::kFloat},   {"x87", Encoding::kX87}};
  const auto leaf = value.As<Napi::Object>();
  const auto scalar = leaf.Get("scalar").As<Napi::Object>();
  Field field;
  field.encoding = kEncodings.at(scalar.Get("encoding").As<Napi::String>());
  if (scalar.Get("unsigned").ToBoolean()) field.encoding = Encoding::kUnsigned;
  field.size = ReadCount(scalar.Get("size"), 1, std::min(stride, sizeof(Bits)));
  field.offset = ReadCount(leaf.Get("offset"), 0, stride - field.size);
  field.big_endian = scalar.Get("bigEndian").ToBoolean();
  if (const Napi::Value bits = scalar.Get("bits"); bits.IsObject()) {
    field.bit_width = ReadCount(bits.As<Napi::Object>().Get("width"), 1, 8 * field.size);
    field.bit_offset = ReadCount(bits.As<Napi::Object>().Get("offset"), 0, 8 * field.size - field.bit_width);
  }
  return field;
}

size_t ReadCount(const Napi::Value& value, size_t least, size_t greatest) {
  const double number = ReadNumber(value);
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(greatest)) {
    throw std::out_of_range("A scan was given " + value.ToString().Utf8Value() + " where it takes " +
                            std::to_string(least) + " to " + std::to_string(greatest) + ".");
  }
  return static_cast<size_t>(number);
}

std::unique_ptr<Scan> ReadScanRequest(const Napi::Object& request, size_t stride) {
  const std::string kind = request.Get("kind").As<Napi::String>();
  if (kind == "selection") {
    std::optional<Order> order;
    if (request.Get("field").IsObject()) {
      order = {ReadField(request.Get("field"), stride), request.Get("descending").ToBoolean()};
    }
    return NewSelection(ReadFilter(request.Get("filter").As<Napi::Array>(), stride), order,
                        ReadCount(request.Get("limit"), 0, kMaxRows));
  }
  const Field field = ReadField(request.Get("field"), stride);
  if (kind == "summary") {
    return NewSummary(field, ReadCount(request.Get("bucketRows"), 1, kMaxRows),
                      ReadCount(request.Get("buckets"), 0, kMaxBuckets));
  }
  if (kind == "histogram") {
    return NewHistogram(field, ReadNumber(request.Get("low")), ReadNumber(request.Get("high")),
                        ReadCount(request.Get("bins"), 1, kMaxBuckets));
  }
  if (kind == "grid") return NewGrid(field, ReadGridShape(request));
  throw std::invalid_argument("There is no scan called " + kind + ".");
}

}  // namespace rankscope::bulk
