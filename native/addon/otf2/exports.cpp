// The module otf2.node. extension/features/timeline/io/otf2-library.ts types it.

#include <napi.h>

#include <memory>

#include "addon/background.h"
#include "addon/otf2/archive.h"

namespace rankscope::otf2 {
namespace {

std::string Text(const Napi::Value& value) { return value.As<Napi::String>(); }
uint64_t Count(const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); }

std::vector<double> Numbers(const Napi::Value& value) {
  const auto array = value.As<Napi::Float64Array>();
  return {array.Data(), array.Data() + array.ElementLength()};
}

class ArchiveObject : public Napi::ObjectWrap<ArchiveObject> {
 public:
  explicit ArchiveObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), archive_(std::make_shared<Archive>(Text(info[0]), Text(info[1]), Count(info[2]))) {}

  static Napi::Function Class(Napi::Env env) {
    return DefineClass(env, "Archive",
                       {InstanceMethod<&ArchiveObject::WriteEvents>("writeEvents"),
                        InstanceMethod<&ArchiveObject::CloseLocation>("closeLocation"),
                        InstanceMethod<&ArchiveObject::Define>("define"),
                        InstanceMethod<&ArchiveObject::Describe>("describe"),
                        InstanceMethod<&ArchiveObject::Close>("close")});
  }

 private:
  template <class Method, class... Arguments>
  Napi::Value Run(Method method, Arguments... arguments) {
    const auto work = [archive = archive_, method, arguments...] {
      (*archive.*method)(arguments...);
      return true;
    };
    return InBackground(Env(), work, [](Napi::Env env, bool) { return env.Undefined(); });
  }

  Napi::Value WriteEvents(const Napi::CallbackInfo& info) {
    return Run(&Archive::WriteEvents, Count(info[0]), Numbers(info[1]));
  }

  Napi::Value CloseLocation(const Napi::CallbackInfo& info) {
    return Run(&Archive::CloseLocation, Count(info[0]));
  }

  Napi::Value Define(const Napi::CallbackInfo& info) {
    const auto list = info[0].As<Napi::Array>();
    std::vector<Definition> definitions;
    for (uint32_t index = 0; index < list.Length(); ++index) {
      const auto item = list.Get(index).As<Napi::Object>();
      definitions.push_back({Text(item.Get("kind")), Numbers(item.Get("numbers")), Text(item.Get("text"))});
    }
    return Run(&Archive::Define, std::move(definitions));
  }

  Napi::Value Describe(const Napi::CallbackInfo& info) {
    return Run(&Archive::Describe, Text(info[0]), info[1].As<Napi::Boolean>().Value());
  }

  Napi::Value Close(const Napi::CallbackInfo&) { return Run(&Archive::Close); }

  std::shared_ptr<Archive> archive_;
};

// Returns the number of each kind of event.
Napi::Value Open(const Napi::CallbackInfo& info) {
  OpenLibrary(Text(info[0]));
  Napi::Object numbers = Napi::Object::New(info.Env());
  for (size_t index = 0; index < EventKinds().size(); ++index) numbers.Set(EventKinds()[index].name, index);
  return numbers;
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("openLibrary", Napi::Function::New(env, Open));
  exports.Set("Archive", ArchiveObject::Class(env));
  return exports;
}

}  // namespace
}  // namespace rankscope::otf2

using rankscope::otf2::Initialize;
NODE_API_MODULE(otf2, Initialize)
