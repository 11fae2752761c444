#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::symbols {

// JSON text. Results are passed to JavaScript as one string, so that they can be built off its thread.
struct Json {
  std::string text;
};

inline Json ToJson(Json json) { return json; }
inline Json ToJson(bool value) { return {value ? "true" : "false"}; }
inline Json ToJson(int64_t value) { return {std::to_string(value)}; }
inline Json ToJson(uint64_t value) { return {std::to_string(value)}; }

inline Json ToJson(const std::string& value) {
  std::string text = "\"";
  for (const char character : value) {
    if (character == '"' || character == '\\') text += '\\';
    text += static_cast<unsigned char>(character) < ' ' ? '?' : character;
  }
  return {text + '"'};
}

inline Json ToJson(const char* value) { return ToJson(std::string(value)); }

template <class Value>
Json ToJson(const std::optional<Value>& value) {
  return value ? ToJson(*value) : Json{"null"};
}

template <class Value>
Json ToJson(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ",") + ToJson(value).text;
  return {"[" + text + "]"};
}

class JsonObject {
 public:
  template <class Value>
  JsonObject& Set(const std::string& key, const Value& value) {
    members_ += (members_.empty() ? "" : ",") + ToJson(key).text + ":" + ToJson(value).text;
    return *this;
  }
  Json Done() const { return {"{" + members_ + "}"}; }

 private:
  std::string members_;
};

}  // namespace rankscope::symbols
