#include "addon/bulk/filter.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <stdexcept>

namespace rankscope::bulk {
namespace {

// Runs each instruction over a whole block of rows, so that dispatch is paid once a block and not once a row.
template <class T>
class BlockFilter : public Filter {
 public:
  explicit BlockFilter(const std::vector<Step>& steps) {
    size_t depth = 0;
    for (const Step& step : steps) {
      const Operation operation = Compile(step);
      if (depth < operation.operands) throw std::invalid_argument("A filter step lacks its operands.");
      depth -= operation.operands;
      program_.push_back({operation.run, depth++});
      stack_.resize(std::max(stack_.size(), depth));
    }
    if (depth != 1) throw std::invalid_argument("A filter must be one expression.");
  }

  void Test(const Rows& rows, bool* passes) override {
    for (const Instruction& instruction : program_) instruction.run(rows, &stack_[instruction.slot]);
    for (size_t row = 0; row < rows.count; ++row) passes[row] = stack_[0][row] != 0;
  }

 private:
  using Block = std::array<T, kBlockRows>;
  // The operands are `slots[0]` and `slots[1]`; the result replaces the first.
  using Run = std::function<void(const Rows& rows, Block* slots)>;
  struct Operation {
    size_t operands;
    Run run;
  };
  struct Instruction {
    Run run;
    size_t slot;
  };

  template <class Function>
  static Operation Unary(Function function) {
    return {1, [function](const Rows& rows, Block* slots) {
              for (size_t row = 0; row < rows.count; ++row)
                slots[0][row] = static_cast<T>(function(slots[0][row]));
            }};
  }

  template <class Function>
  static Operation Binary(Function function) {
    return {2, [function](const Rows& rows, Block* slots) {
              for (size_t row = 0; row < rows.count; ++row) {
                slots[0][row] = static_cast<T>(function(slots[0][row], slots[1][row]));
              }
            }};
  }

  // NaN for operands that no 64-bit integer holds.
  template <class Function>
  static Operation Bitwise(Function function) {
    return Binary([function](T a, T b) {
      const auto fits = [](T value) { return value >= -0x1p63 && value < 0x1p64; };
      if (!fits(a) || !fits(b)) return static_cast<T>(NAN);
      return static_cast<T>(function(static_cast<__int128>(a), static_cast<__int128>(b)));
    });
  }

  static Operation Compile(const Step& step) {
    if (step.operation == "field") {
      return {0, [field = step.field](const Rows& rows, Block* slots) { Load(field, rows, slots->data()); }};
    }
    if (step.operation == "constant") {
      const T value = static_cast<T>(step.high) + static_cast<T>(step.low);
      return {0, [value](const Rows& /*rows*/, Block* slots) { slots->fill(value); }};
    }
    if (step.operation == "row") {
      return {0, [](const Rows& rows, Block* slots) {
                for (size_t row = 0; row < rows.count; ++row)
                  slots[0][row] = static_cast<T>(rows.first + row);
              }};
    }
    return Operators().at(step.operation);
  }

  static std::map<std::string, Operation> Operators() {
    using Wide = long double;
    return {
        {"+", Binary(std::plus<>())},
        {"-", Binary(std::minus<>())},
        {"*", Binary(std::multiplies<>())},
        {"/", Binary(std::divides<>())},
        {"%", Binary([](T a, T b) { return std::fmod(static_cast<Wide>(a), static_cast<Wide>(b)); })},
        {"<", Binary(std::less<>())},
        {"<=", Binary(std::less_equal<>())},
        {">", Binary(std::greater<>())},
        {">=", Binary(std::greater_equal<>())},
        {"==", Binary(std::equal_to<>())},
        {"!=", Binary(std::not_equal_to<>())},
        {"&&", Binary([](T a, T b) { return a != 0 && b != 0; })},
        {"||", Binary([](T a, T b) { return a != 0 || b != 0; })},
        {"&", Bitwise(std::bit_and<>())},
        {"|", Bitwise(std::bit_or<>())},
        {"!", Unary([](T a) { return a == 0; })},
        {"negate", Unary(std::negate<>())},
        {"abs", Unary([](T a) { return a < 0 ? -a : a; })},
        {"sqrt", Unary([](T a) { return std::sqrt(static_cast<Wide>(a)); })},
        {"isnan", Unary([](T a) { return IsNan(a); })},
        {"isinf", Unary([](T a) { return !IsNan(a) && !IsFinite(a); })},
        {"isfinite", Unary([](T a) { return IsFinite(a); })},
    };
  }

  std::vector<Instruction> program_;
  std::vector<Block> stack_;
};

}  // namespace

std::unique_ptr<Filter> NewFilter(const std::vector<Step>& steps) {
  if (steps.empty()) return std::make_unique<BlockFilter<double>>(std::vector<Step>{{"constant", {}, 1, 0}});
  bool needs_quad = false;
  bool needs_long_double = false;
  for (const Step& step : steps) {
    const Field& field = step.field;
    needs_quad |= field.size == sizeof(Quad) && field.encoding != Encoding::kX87;
    needs_long_double |= field.size >= sizeof(int64_t) && field.encoding != Encoding::kFloat;
  }
  if (needs_quad) return std::make_unique<BlockFilter<Quad>>(steps);
  if (needs_long_double) return std::make_unique<BlockFilter<long double>>(steps);
  return std::make_unique<BlockFilter<double>>(steps);
}

}  // namespace rankscope::bulk
