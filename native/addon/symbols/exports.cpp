#include <napi.h>

#include "addon/background.h"
#include "addon/symbols/places.h"

namespace rankscope::symbols {
namespace {

std::vector<uint64_t> Addresses(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<uint64_t> addresses(array.Length());
  for (uint32_t index = 0; index < addresses.size(); ++index) {
    addresses[index] = array.Get(index).As<Napi::Number>().Int64Value();
  }
  return addresses;
}

template <class Item, class Convert>
Napi::Array ToArray(Napi::Env env, const std::vector<Item>& items, Convert convert) {
  Napi::Array array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); ++index) array.Set(index, convert(items[index]));
  return array;
}

Napi::Value FindPlaces(const Napi::CallbackInfo& call) {
  return InBackground(
      call.Env(),
      [path = call[0].As<Napi::String>().Utf8Value(), build_id = call[1].As<Napi::String>().Utf8Value(),
       addresses = Addresses(call[2])] {
        ModuleFile module(path, build_id);
        ScopeIndex index(module.dwarf());
        std::vector<std::vector<Place>> found;
        found.reserve(addresses.size());
        for (const uint64_t address : addresses) found.push_back(PlacesAt(module, index, address));
        return found;
      },
      [](Napi::Env env, const std::vector<std::vector<Place>>& found) {
        return ToArray(env, found, [&](const std::vector<Place>& places) {
          return ToArray(env, places, [&](const Place& place) {
            Napi::Object object = Napi::Object::New(env);
            object.Set("file", place.file);
            object.Set("line", static_cast<double>(place.line));
            object.Set("function", place.function);
            return object;
          });
        });
      });
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  elf_version(EV_CURRENT);
  exports.Set("findPlaces", Napi::Function::New(env, FindPlaces));
  return exports;
}

}  // namespace

NODE_API_MODULE(symbols, Initialize)

}  // namespace rankscope::symbols
