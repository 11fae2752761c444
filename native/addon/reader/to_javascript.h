#pragma once

// The shapes here are declared in extension/recording/addon.ts.

#include <napi.h>

#include "addon/reader/recording_reader.h"

namespace rankscope::reader {

Napi::Value RefreshedToJavaScript(Napi::Env env, const Refreshed& refreshed);
Napi::Value PageToJavaScript(Napi::Env env, const Page& page);
Napi::Value EventsToJavaScript(Napi::Env env, const EventPage& page);

// The reader behind a JavaScript RecordingReader.
std::shared_ptr<RecordingReader> ReaderOf(const Napi::Value& object);

}  // namespace rankscope::reader
