#include <napi.h>

#include <memory>
#include <mutex>

#include "addon/background.h"
#include "addon/symbols/debug_info.h"
#include "addon/symbols/stacks.h"

namespace rankscope::symbols {
namespace {

// The first query opens the file, so that opening also happens off the JavaScript thread.
struct LazyModule {
  std::string path;
  std::string build_id;
  std::mutex mutex;
  std::optional<DebugInfo> info;
};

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

  explicit ModuleReader(const Napi::CallbackInfo& call) : ObjectWrap(call) {
    module_->path = call[0].As<Napi::String>();
    module_->build_id = call[1].As<Napi::String>();
  }

 private:
  template <class Work>
  Napi::Value WithModule(Napi::Env env, Work work) {
    return InBackground(
        env,
        [module = module_, work] {
          const std::lock_guard<std::mutex> lock(module->mutex);
          return work(*module);
        },
        [](Napi::Env owner, const Json& answer) { return Napi::String::New(owner, answer.text); });
  }

  template <class Reader>
  Napi::Value Query(Napi::Env env, Reader read) {
    return WithModule(env, [read](LazyModule& module) {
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
    return WithModule(call.Env(), [](LazyModule& module) {
      module.info.reset();
      return Json{};
    });
  }

  std::shared_ptr<LazyModule> module_ = std::make_shared<LazyModule>();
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
