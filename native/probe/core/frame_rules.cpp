#include "probe/core/frame_rules.h"

#include <dwarf.h>
#include <sys/auxv.h>

#include <cstring>

#include "arch/machine.h"

namespace rankscope::probe {

struct UnwindBases {
  void* text;
  void* data;
  void* function;
};

// libgcc's search for the table entry (FDE) of a function. It also knows code that a JIT has registered.
extern "C" const uint8_t* FindUnwindEntry(void* code, UnwindBases* bases) asm("_Unwind_Find_FDE");

namespace {

using arch::kFramePointer;
using arch::kReturnAddress;
using arch::kStackPointer;
using Saved = FrameRule::Saved;

// On Arm these say that the return address is signed from here on, or no longer. Every one is stripped
// anyway.
constexpr uint8_t kToggleSigning = 0x2d;
constexpr uint8_t kToggleSigningWithAddress = 0x2c;
constexpr uintptr_t kStartUpBytes = 64;
constexpr int kMaxRememberedRows = 8;

class Bytes {
 public:
  Bytes(const uint8_t* start, size_t size) : next_(start), end_(start + size) {}

  // A CIE or FDE, after its length.
  static Bytes OfEntry(const uint8_t* entry) { return {entry + 4, Bytes(entry, 4).Read<uint32_t>()}; }

  bool empty() const { return next_ >= end_; }
  const uint8_t* position() const { return next_; }
  void Skip(size_t size) { next_ += size; }

  template <class T>
  T Read() {
    T value{};
    if (next_ + sizeof value <= end_) memcpy(&value, next_, sizeof value);
    Skip(sizeof value);
    return value;
  }

  uint64_t Unsigned() { return Leb128(false); }
  int64_t Signed() { return static_cast<int64_t>(Leb128(true)); }

  Bytes Block() {
    const size_t size = Unsigned();
    Skip(size);
    return {next_ - size, size};
  }

  void SkipPointer(uint8_t encoding) {
    const int size = encoding & 7;
    if (size == DW_EH_PE_uleb128) {
      Unsigned();
    } else {
      Skip(size == DW_EH_PE_udata2 ? 2 : size == DW_EH_PE_udata4 ? 4 : 8);
    }
  }

 private:
  uint64_t Leb128(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63;) {
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if ((byte & 0x80) == 0) return is_signed && (byte & 0x40) != 0 ? value | ~uint64_t{0} << shift : value;
    }
    return value;
  }

  const uint8_t* next_;
  const uint8_t* end_;
};

// An expression that adds a constant to the stack or frame pointer, and may then load a word.
class Expression {
 public:
  explicit Expression(Bytes code) {
    const int base = code.Read<uint8_t>() - DW_OP_breg0;
    if (base != kStackPointer && base != kFramePointer) return;
    Push(code.Signed());
    while (!code.empty()) {
      if (loads_ || !Step(code)) return;
    }
    if (depth_ == 1) place_ = base == kStackPointer ? Saved::kNearStackPointer : Saved::kNearFramePointer;
  }

  int64_t offset() const { return values_[0]; }

  Saved AsPlace() const { return {loads_ ? Saved::kLost : place_, static_cast<int32_t>(offset())}; }

  FrameRule::Cfa AsCfa() const {
    if (place_ == Saved::kNearFramePointer)
      return loads_ ? FrameRule::kStoredNearFramePointer : FrameRule::kFromFramePointer;
    return place_ == Saved::kNearStackPointer && !loads_ ? FrameRule::kFromStackPointer : FrameRule::kUnknown;
  }

 private:
  static constexpr int kMaxDepth = 4;

  bool Step(Bytes& code) {
    const auto operation = code.Read<uint8_t>();
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return Push(operation - DW_OP_lit0);
    switch (operation) {
      case DW_OP_const1u:
        return Push(code.Read<uint8_t>());
      case DW_OP_const2u:
        return Push(code.Read<uint16_t>());
      case DW_OP_constu:
        return Push(static_cast<int64_t>(code.Unsigned()));
      case DW_OP_consts:
        return Push(code.Signed());
      case DW_OP_bregx: {
        const int64_t value = arch::ConstantRegister(code.Unsigned());
        return value != 0 && Push(value + code.Signed());
      }
      case DW_OP_plus_uconst:
        return Push(static_cast<int64_t>(code.Unsigned())) && Combine(DW_OP_plus);
      case DW_OP_deref:
        return loads_ = true;
      default:
        return Combine(operation);
    }
  }

  bool Push(int64_t value) {
    if (depth_ == kMaxDepth) return false;
    values_[depth_++] = value;
    return true;
  }

  // The lowest value stands for the register and its offset, so it cannot be multiplied.
  bool Combine(uint8_t operation) {
    if (depth_ < (operation == DW_OP_mul ? 3 : 2)) return false;
    const int64_t right = values_[--depth_];
    int64_t& left = values_[depth_ - 1];
    left = operation == DW_OP_mul ? left * right : operation == DW_OP_plus ? left + right : left - right;
    return operation == DW_OP_mul || operation == DW_OP_plus || operation == DW_OP_minus;
  }

  Saved::Place place_ = Saved::kLost;
  bool loads_ = false;
  int depth_ = 0;
  int64_t values_[kMaxDepth] = {};
};

// Runs a function's call frame instructions up to one address. It follows only the CFA, the frame pointer and
// the return address.
class Interpreter {
 public:
  Interpreter(uint64_t code_scale, int64_t data_scale) : code_scale_(code_scale), data_scale_(data_scale) {}

  // `distance` is from the start of the function.
  FrameRule RuleAt(Bytes common, Bytes own, uint64_t distance) {
    while (supported_ && !common.empty()) Step(common);
    initial_ = row_;
    while (supported_ && !own.empty() && distance_ <= distance) Step(own);
    if (supported_ && row_.return_address.place == Saved::kUndefined)
      return {FrameRule::kOutermost, {}, {}, 0};
    return supported_ ? row_ : FrameRule{};
  }

 private:
  void Step(Bytes& code) {
    const auto operation = code.Read<uint8_t>();
    const uint8_t operand = operation & 0x3f;
    switch (operation & 0xc0) {
      case DW_CFA_advance_loc:
        return Advance(operand);
      case DW_CFA_offset:
        return Save(operand, Scaled(code.Unsigned()));
      case DW_CFA_restore:
        return Restore(operand);
      default:
        if (!StepInCode(operation, code) && !DefineCfa(operation, code))
          DefineRegister(operation, code.Unsigned(), code);
    }
  }

  bool StepInCode(uint8_t operation, Bytes& code) {
    if (operation == DW_CFA_advance_loc1) {
      Advance(code.Read<uint8_t>());
    } else if (operation == DW_CFA_advance_loc2) {
      Advance(code.Read<uint16_t>());
    } else if (operation == DW_CFA_advance_loc4) {
      Advance(code.Read<uint32_t>());
    } else if (operation == DW_CFA_remember_state && remembered_count_ < kMaxRememberedRows) {
      remembered_[remembered_count_++] = row_;
    } else if (operation == DW_CFA_restore_state && remembered_count_ > 0) {
      row_ = remembered_[--remembered_count_];
    } else if (operation == DW_CFA_GNU_args_size) {
      code.Unsigned();
    } else {
      return operation == DW_CFA_nop || operation == kToggleSigning || operation == kToggleSigningWithAddress;
    }
    return true;
  }

  bool DefineCfa(uint8_t operation, Bytes& code) {
    FrameRule& rule = row_;
    if (operation == DW_CFA_def_cfa_expression) {
      const Expression expression(code.Block());
      rule.cfa = expression.AsCfa();
      rule.cfa_offset = expression.offset();
      return true;
    }
    const bool has_register =
        operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_register;
    if (has_register) {
      const uint64_t base = code.Unsigned();
      rule.cfa = base == kStackPointer   ? FrameRule::kFromStackPointer
                 : base == kFramePointer ? FrameRule::kFromFramePointer
                                         : FrameRule::kUnknown;
    }
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset) {
      rule.cfa_offset = static_cast<int64_t>(code.Unsigned());
    } else if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf) {
      rule.cfa_offset = code.Signed() * data_scale_;
    } else {
      return has_register;
    }
    return true;
  }

  void DefineRegister(uint8_t operation, uint64_t number, Bytes& code) {
    switch (operation) {
      case DW_CFA_offset_extended:
        return Save(number, Scaled(code.Unsigned()));
      case DW_CFA_offset_extended_sf:
        return Save(number, code.Signed() * data_scale_);
      case DW_CFA_restore_extended:
        return Restore(number);
      case DW_CFA_same_value:
        return Set(number, {Saved::kUnchanged, 0});
      case DW_CFA_undefined:
        return Set(number, {Saved::kUndefined, 0});
      case DW_CFA_expression:
        return Set(number, Expression(code.Block()).AsPlace());
      case DW_CFA_val_expression:
        code.Block();
        return Set(number, {Saved::kLost, 0});
      case DW_CFA_register:
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf:
        code.Unsigned();
        return Set(number, {Saved::kLost, 0});
      default:
        supported_ = false;
    }
  }

  int64_t Scaled(uint64_t offset) const { return static_cast<int64_t>(offset) * data_scale_; }
  void Advance(uint64_t units) { distance_ += units * code_scale_; }

  void Save(uint64_t number, int64_t offset) { Set(number, {Saved::kNearCfa, static_cast<int32_t>(offset)}); }

  void Restore(uint64_t number) {
    Set(number, number == kReturnAddress ? initial_.return_address : initial_.frame_pointer);
  }

  void Set(uint64_t number, Saved saved) {
    if (number == kReturnAddress) row_.return_address = saved;
    if (number == kFramePointer) row_.frame_pointer = saved;
  }

  uint64_t code_scale_;
  int64_t data_scale_;
  uint64_t distance_ = 0;
  bool supported_ = true;
  FrameRule row_{};
  FrameRule initial_{};
  FrameRule remembered_[kMaxRememberedRows] = {};
  int remembered_count_ = 0;
};

// How the FDEs of a CIE encode their addresses.
uint8_t AddressEncoding(const char* augmentation, Bytes data) {
  for (const char* letter = augmentation; *letter != '\0'; ++letter) {
    if (*letter == 'R') return data.Read<uint8_t>();
    if (*letter == 'L') data.Skip(1);
    if (*letter == 'P') data.SkipPointer(data.Read<uint8_t>());
  }
  return DW_EH_PE_absptr;
}

}  // namespace

FrameRule ReadFrameRule(uintptr_t return_address) {
  // After a call that never returns, the return address may lie in the next function.
  const uintptr_t call = return_address - 1;
  UnwindBases bases{};
  const uint8_t* entry = FindUnwindEntry(reinterpret_cast<void*>(call), &bases);
  // On Arm, the start-up code that older C libraries link into a program has no table.
  if (entry == nullptr && call - getauxval(AT_ENTRY) < kStartUpBytes)
    return {FrameRule::kOutermost, {}, {}, 0};
  if (entry == nullptr) return {};
  Bytes own = Bytes::OfEntry(entry);
  const uint8_t* common_pointer = own.position();
  Bytes common = Bytes::OfEntry(common_pointer - own.Read<uint32_t>());

  common.Skip(sizeof(uint32_t));  // The id of a CIE.
  const auto version = common.Read<uint8_t>();
  const auto* augmentation = reinterpret_cast<const char*>(common.position());
  // 'S' marks the frame of a signal.
  if (version > 3 || augmentation[0] != 'z' || strchr(augmentation, 'S') != nullptr) return {};
  common.Skip(strlen(augmentation) + 1);
  const uint64_t code_scale = common.Unsigned();
  const int64_t data_scale = common.Signed();
  if (common.Unsigned() != kReturnAddress) return {};
  const uint8_t encoding = AddressEncoding(augmentation, common.Block());

  own.SkipPointer(encoding);  // The function's start,
  own.SkipPointer(encoding);  // and its size.
  own.Block();
  return Interpreter(code_scale, data_scale)
      .RuleAt(common, own, call - reinterpret_cast<uintptr_t>(bases.function));
}

}  // namespace rankscope::probe
