#include <napi.h>

#include <memory>

#include "addon/symbols/debug_info.h"
#include "addon/symbols/query_queue.h"
#include "addon/symbols/stacks.h"

namespace rankscope::symbols {
namespace {

uint64_t AddressOf(const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); }

class ModuleReader : public Napi::ObjectWrap<ModuleReader> {
 public:
  static Napi::Function Define(Napi::Env env) {
    return DefineClass(
        env, "ModuleReader",
        {InstanceMethod<&ModuleReader::QueryAt<PlacesOfCall>>("places"),
         InstanceMethod<&ModuleReader::QueryAt<FrameOfCall>>("frame"),
         InstanceMethod<&ModuleReader::QueryAt<FortranCallsAround>>("fortranCalls"),
         InstanceMethod<&ModuleReader::QueryAt<CalleeOfCall>>("callee"),
         InstanceMethod<&ModuleReader::QueryAt<FunctionAt>>("functionAt"),
         InstanceMethod<&ModuleReader::QueryFor<FunctionNamed>>("functionNamed"),
         InstanceMethod<&ModuleReader::Variables>("variables"),
         InstanceMethod<&ModuleReader::Named>("variableNamed"),
         InstanceMethod<&ModuleReader::QueryAt<ProducerOfCall>>("producer"),
         InstanceMethod<&ModuleReader::QueryAt<StaticsAt>>("statics"),
         InstanceMethod<&ModuleReader::QueryFor<TypeWithParts>>("type"),
         InstanceMethod<&ModuleReader::Types>("namedTypes"), InstanceMethod<&ModuleReader::Close>("close")});
  }

  explicit ModuleReader(const Napi::CallbackInfo& call)
      : ObjectWrap(call),
        queries_(std::make_shared<QueryQueue>(call[0].As<Napi::String>(), call[1].As<Napi::String>())) {}

 private:
  template <class Reader>
  Napi::Value Query(Napi::Env env, Reader read) {
    return queries_->Ask(env, [read](LazyModule& module) {
      return read(module.info ? *module.info : module.info.emplace(module.path, module.build_id));
    });
  }

  template <Json (*Reader)(DebugInfo&, uint64_t)>
  Napi::Value QueryAt(const Napi::CallbackInfo& call) {
    return Query(call.Env(),
                 [address = AddressOf(call[0])](DebugInfo& info) { return Reader(info, address); });
  }

  Napi::Value Variables(const Napi::CallbackInfo& call) {
    const auto offsets = call[1].As<Napi::Array>();
    const auto bases = call[2].As<Napi::Array>();
    const auto number = [](const Napi::Array& list, uint32_t index) {
      return list.Get(index).As<Napi::Number>().Int64Value();
    };
    Slots slots;
    for (uint32_t index = 0; index < offsets.Length(); ++index)
      slots.offsets.push_back(number(offsets, index));
    for (uint32_t index = 0; index < bases.Length(); ++index) {
      const auto base = bases.Get(index).As<Napi::Array>();
      slots.bases.emplace(number(base, 0), number(base, 1));
    }
    return Query(call.Env(), [address = AddressOf(call[0]), slots](DebugInfo& info) {
      return VariablesInSlots(info, address, slots);
    });
  }

  template <Json (*Reader)(DebugInfo&, const std::string&)>
  Napi::Value QueryFor(const Napi::CallbackInfo& call) {
    return Query(call.Env(), [name = call[0].As<Napi::String>().Utf8Value()](DebugInfo& info) {
      return Reader(info, name);
    });
  }

  Napi::Value Named(const Napi::CallbackInfo& call) {
    return Query(call.Env(), [address = AddressOf(call[0]), name = call[1].As<Napi::String>().Utf8Value()](
                                 DebugInfo& info) { return VariableNamed(info, address, name); });
  }

  Napi::Value Types(const Napi::CallbackInfo& call) {
    const std::optional<uint64_t> address =
        call[0].IsNull() ? std::nullopt : std::optional(AddressOf(call[0]));
    return Query(call.Env(), [address](DebugInfo& info) { return NamedTypes(info, address); });
  }

  Napi::Value Close(const Napi::CallbackInfo& call) {
    return queries_->Ask(call.Env(), [](LazyModule& module) {
      module.info.reset();
      return Json{};
    });
  }

  std::shared_ptr<QueryQueue> queries_;
};

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  elf_version(EV_CURRENT);
  exports.Set("ModuleReader", ModuleReader::Define(env));
  exports.Set("readStacks", Napi::Function::New(env, ReadStacks));
  return exports;
}

}  // namespace

NODE_API_MODULE(symbols, Initialize)

}  // namespace rankscope::symbols
