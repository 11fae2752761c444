#include "probe/core/frame_rules.h"

#include <dwarf.h>

#include <cstring>

namespace rankscope::probe {

struct UnwindBases {
  void* text;
  void* data;
  void* function;
};

// libgcc's search for the table entry (FDE) of a function. It also knows code that a JIT has registered.
extern "C" const uint8_t* FindUnwindEntry(void* code, UnwindBases* bases) asm("_Unwind_Find_FDE");

namespace {

// DWARF's register numbers on x86-64.
constexpr uint64_t kFramePointer = 6;
constexpr uint64_t kStackPointer = 7;
constexpr uint64_t kReturnAddress = 16;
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
    if (supported_ && row_.return_address == kUndefined) return {FrameRule::kOutermost, {}, 0, 0};
    return supported_ && row_.return_address == kBelowCfa ? row_.rule : FrameRule{};
  }

 private:
  enum ReturnAddress : uint8_t { kElsewhere, kBelowCfa, kUndefined };

  struct Row {
    FrameRule rule;
    ReturnAddress return_address;
  };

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
      return operation == DW_CFA_nop;
    }
    return true;
  }

  bool DefineCfa(uint8_t operation, Bytes& code) {
    FrameRule& rule = row_.rule;
    if (operation == DW_CFA_def_cfa_expression) {
      Bytes expression = code.Block();
      const bool near = NearFramePointer(expression, rule.cfa_offset);
      const bool stored = near && expression.Read<uint8_t>() == DW_OP_deref && expression.empty();
      rule.cfa = stored ? FrameRule::kStoredNearFramePointer : FrameRule::kUnknown;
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
    int64_t offset = 0;
    switch (operation) {
      case DW_CFA_offset_extended:
        return Save(number, Scaled(code.Unsigned()));
      case DW_CFA_offset_extended_sf:
        return Save(number, code.Signed() * data_scale_);
      case DW_CFA_restore_extended:
        return Restore(number);
      case DW_CFA_same_value:
        return Set(number, FrameRule::kUnchanged, 0, kElsewhere);
      case DW_CFA_undefined:
        return Set(number, FrameRule::kLost, 0, kUndefined);
      case DW_CFA_expression: {
        Bytes expression = code.Block();
        const bool near = NearFramePointer(expression, offset) && expression.empty();
        return Set(number, near ? FrameRule::kSavedNearFramePointer : FrameRule::kLost, offset, kElsewhere);
      }
      case DW_CFA_val_expression:
        code.Block();
        return Set(number, FrameRule::kLost, 0, kElsewhere);
      case DW_CFA_register:
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf:
        code.Unsigned();
        return Set(number, FrameRule::kLost, 0, kElsewhere);
      default:
        supported_ = false;
    }
  }

  static bool NearFramePointer(Bytes& expression, int64_t& offset) {
    if (expression.Read<uint8_t>() != DW_OP_breg0 + kFramePointer) return false;
    offset = expression.Signed();
    return true;
  }

  int64_t Scaled(uint64_t offset) const { return static_cast<int64_t>(offset) * data_scale_; }
  void Advance(uint64_t units) { distance_ += units * code_scale_; }

  void Save(uint64_t number, int64_t offset) {
    Set(number, FrameRule::kSavedNearCfa, offset, offset == -8 ? kBelowCfa : kElsewhere);
  }

  void Restore(uint64_t number) {
    Set(number, initial_.rule.frame_pointer, initial_.rule.frame_pointer_offset, initial_.return_address);
  }

  void Set(uint64_t number, FrameRule::FramePointer frame_pointer, int64_t offset, ReturnAddress address) {
    if (number == kReturnAddress) row_.return_address = address;
    if (number != kFramePointer) return;
    row_.rule.frame_pointer = frame_pointer;
    row_.rule.frame_pointer_offset = static_cast<int32_t>(offset);
  }

  uint64_t code_scale_;
  int64_t data_scale_;
  uint64_t distance_ = 0;
  bool supported_ = true;
  Row row_{};
  Row initial_{};
  Row remembered_[kMaxRememberedRows] = {};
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
