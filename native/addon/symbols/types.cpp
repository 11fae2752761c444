#include <algorithm>
#include <set>

#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

constexpr size_t kMaxParts = 5000;
constexpr size_t kMaxNamedTypes = 50000;

bool IsRecord(Dwarf_Die die) {
  const int tag = TagOf(die);
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// With -fdebug-types-section a unit holds only a stub of the type.
Dwarf_Die DefinitionOf(Dwarf_Die type) { return ReferenceOf(type, DW_AT_signature).value_or(type); }

bool IsFortran(Dwarf_Die die) {
  Dwarf_Die unit;
  const int language = dwarf_srclang(dwarf_diecu(&die, &unit, nullptr, nullptr));
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
         language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

const char* KindOf(Dwarf_Die type) {
  switch (TagOf(type)) {
    case DW_TAG_base_type:
      return "base";
    case DW_TAG_enumeration_type:
      return "enum";
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      return "struct";
    case DW_TAG_union_type:
      return "union";
    case DW_TAG_array_type:
      return dwarf_hasattr(&type, DW_AT_data_location) != 0 ? "descriptor" : "array";
    case DW_TAG_pointer_type:
      return "pointer";
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return "reference";
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
      return "alias";
    case DW_TAG_string_type:
      return "string";
    default:
      return "other";
  }
}

// Spells a pointer type. It has no name in DWARF, and its target is not included in the result.
std::string PointerName(Dwarf_Die pointer) {
  std::string stars = "*";
  std::optional<Dwarf_Die> target = ReferenceOf(pointer, DW_AT_type);
  for (int depth = 0; target && depth < kMaxNesting; ++depth, target = ReferenceOf(*target, DW_AT_type)) {
    const std::string name = TextOf(*target, DW_AT_name);
    if (!name.empty()) return std::string(name).append(" ").append(stars);
    if (TagOf(*target) == DW_TAG_pointer_type) stars += '*';
  }
  return "void " + stars;
}

std::optional<uint64_t> LengthOf(Dwarf_Die dimension, bool is_fortran) {
  if (const std::optional<uint64_t> count = NumberOf(dimension, DW_AT_count)) return count;
  const std::optional<uint64_t> upper = NumberOf(dimension, DW_AT_upper_bound);
  const std::optional<uint64_t> lower = dwarf_hasattr(&dimension, DW_AT_lower_bound) != 0
                                            ? NumberOf(dimension, DW_AT_lower_bound)
                                            : static_cast<uint64_t>(is_fortran);
  if (!upper || !lower) return std::nullopt;
  return std::max<int64_t>(0, static_cast<int64_t>(*upper - *lower + 1));
}

// An array's lengths, slowest-varying first. A length that is not a constant is empty.
std::vector<std::optional<uint64_t>> DimensionsOf(Dwarf_Die array) {
  std::vector<std::optional<uint64_t>> lengths;
  const bool is_fortran = IsFortran(array);
  for (const Dwarf_Die& child : ChildrenOf(array)) {
    if (TagOf(child) == DW_TAG_subrange_type) lengths.push_back(LengthOf(child, is_fortran));
  }
  if (is_fortran) std::reverse(lengths.begin(), lengths.end());
  return lengths;
}

// Empty for a static member, and for a virtual base, whose place is known only at run time.
std::optional<uint64_t> BitOffsetOf(Dwarf_Die member) {
  if (dwarf_hasattr(&member, DW_AT_declaration) != 0) return std::nullopt;
  if (const std::optional<uint64_t> bits = NumberOf(member, DW_AT_data_bit_offset)) return bits;
  std::optional<uint64_t> bytes = 0;
  if (dwarf_hasattr(&member, DW_AT_data_member_location) != 0)
    bytes = NumberOf(member, DW_AT_data_member_location);
  if (!bytes) return std::nullopt;
  // Before DWARF 5, a bit field is placed from the most significant bit of its storage unit.
  const std::optional<uint64_t> from_top = NumberOf(member, DW_AT_bit_offset);
  if (!from_top) return 8 * *bytes;
  return 8 * (*bytes + NumberOf(member, DW_AT_byte_size).value_or(0)) - *from_top -
         NumberOf(member, DW_AT_bit_size).value_or(0);
}

// A value is text, since JSON's numbers cannot hold 64 bits. The type's width says how many of them count.
std::vector<Json> EnumeratorsOf(Dwarf_Die enumeration) {
  std::vector<Json> enumerators;
  for (const Dwarf_Die& child : ChildrenOf(enumeration)) {
    const std::optional<uint64_t> value = NumberOf(child, DW_AT_const_value);
    if (TagOf(child) != DW_TAG_enumerator || !value) continue;
    enumerators.push_back(JsonObject()
                              .Set("name", TextOf(child, DW_AT_name))
                              .Set("value", std::to_string(static_cast<int64_t>(*value)))
                              .Done());
  }
  return enumerators;
}

class TypeReader {
 public:
  explicit TypeReader(const DebugInfo& info) : info_(info) {}

  Json Read(Dwarf_Die root) {
    JsonObject types;
    Include(root);
    for (size_t done = 0; !waiting_.empty() && done < kMaxParts; ++done) {
      const Dwarf_Die type = waiting_.back();
      waiting_.pop_back();
      types.Set(info_.IdOf(type), Describe(DefinitionOf(type)));
    }
    return types.Done();
  }

 private:
  std::string Include(Dwarf_Die type) {
    if (seen_.insert(type.addr).second) waiting_.push_back(type);
    return info_.IdOf(type);
  }

  std::vector<Json> MembersOf(Dwarf_Die record) {
    std::vector<Json> members;
    for (const Dwarf_Die& child : ChildrenOf(record)) {
      if (TagOf(child) != DW_TAG_member && TagOf(child) != DW_TAG_inheritance) continue;
      const std::optional<Dwarf_Die> type = ReferenceOf(child, DW_AT_type);
      const std::optional<uint64_t> bit_offset = BitOffsetOf(child);
      if (!type || !bit_offset) continue;
      members.push_back(JsonObject()
                            .Set("name", TextOf(child, DW_AT_name))
                            .Set("type", Include(*type))
                            .Set("bitOffset", *bit_offset)
                            .Set("bitWidth", NumberOf(child, DW_AT_bit_size))
                            .Done());
    }
    return members;
  }

  Json Describe(Dwarf_Die type) {
    const std::string kind = KindOf(type);
    const bool points = kind == "pointer" || kind == "reference";
    JsonObject entry;
    entry.Set("kind", kind).Set("name", points ? PointerName(type) : TextOf(type, DW_AT_name));
    if (const std::optional<uint64_t> size = NumberOf(type, DW_AT_byte_size)) entry.Set("size", *size);
    if (const std::optional<uint64_t> encoding = NumberOf(type, DW_AT_encoding))
      entry.Set("encoding", *encoding);
    if (kind == "base" && info_.module.IsForArm()) entry.Set("architecture", std::string("aarch64"));
    if (const std::optional<Dwarf_Die> target = ReferenceOf(type, DW_AT_type)) {
      entry.Set("target", points ? info_.IdOf(*target) : Include(*target));
    }
    if (kind == "array") entry.Set("dimensions", DimensionsOf(type));
    if (kind == "enum") entry.Set("enumerators", EnumeratorsOf(type));
    if (IsRecord(type)) entry.Set("members", MembersOf(type));
    return entry.Done();
  }

  const DebugInfo& info_;
  std::set<const void*> seen_;
  std::vector<Dwarf_Die> waiting_;
};

struct TypeLister {
  const DebugInfo& info;
  std::set<std::string> seen;
  std::vector<Json> found;

  void Collect(const Unit& unit, Dwarf_Die parent, int depth) {
    if (depth > kMaxNesting) return;
    for (const Dwarf_Die& child : ChildrenOf(parent)) {
      const std::string name = TextOf(child, DW_AT_name);
      if (TagOf(child) == DW_TAG_namespace && (name == "std" || name.rfind("__", 0) == 0)) continue;
      if (!name.empty()) Add(unit, child, name);
      Collect(unit, child, depth + 1);
    }
  }

  void Add(const Unit& unit, Dwarf_Die die, const std::string& name) {
    // A typedef stands in for a struct that has no name of its own.
    const bool is_typedef = TagOf(die) == DW_TAG_typedef;
    const Dwarf_Die record = DefinitionOf(is_typedef ? ReferenceOf(die, DW_AT_type).value_or(die) : die);
    if (!IsRecord(record) || (is_typedef && !TextOf(record, DW_AT_name).empty())) return;
    const uint64_t size = NumberOf(record, DW_AT_byte_size).value_or(0);
    if (size == 0 || found.size() == kMaxNamedTypes) return;
    const std::string identity =
        name + " " + std::to_string(size) + " " + std::to_string(NumberOf(die, DW_AT_decl_line).value_or(0));
    if (!seen.insert(identity).second) return;
    found.push_back(JsonObject()
                        .Set("id", info.IdOf(die))
                        .Set("name", name)
                        .Set("size", size)
                        .Set("declaredAt", DeclarationOf(unit, die))
                        .Done());
  }
};

}  // namespace

// Not dwarf_aggregate_size, which does not see through the stubs of -fdebug-types-section.
uint64_t SizeOf(Dwarf_Die type) {
  uint64_t elements = 1;
  std::optional<Dwarf_Die> part = type;
  for (int depth = 0; part && depth < kMaxNesting; ++depth, part = ReferenceOf(*part, DW_AT_type)) {
    const std::string kind = KindOf(*part);
    // A Fortran array descriptor has no stated size, and all that matters of it is the pointer at its start.
    if (kind == "descriptor" || kind == "pointer" || kind == "reference") return elements * sizeof(void*);
    if (const std::optional<uint64_t> size = NumberOf(DefinitionOf(*part), DW_AT_byte_size))
      return elements * *size;
    if (kind != "array") continue;
    for (const std::optional<uint64_t>& length : DimensionsOf(*part)) elements *= length.value_or(1);
  }
  return 0;
}

Json TypeWithParts(DebugInfo& info, const std::string& id) {
  const std::optional<Dwarf_Die> type = info.Find(id);
  return type ? TypeReader(info).Read(*type) : JsonObject().Done();
}

Json NamedTypes(DebugInfo& info, std::optional<uint64_t> address) {
  TypeLister lister{info, {}, {}};
  const Unit* wanted = address ? info.index.UnitAt(*address - 1) : nullptr;
  for (const Unit& unit : info.index.units()) {
    if (!address || &unit == wanted) lister.Collect(unit, unit.content, 0);
  }
  return ToJson(lister.found);
}

}  // namespace rankscope::symbols
