#pragma once

#include <napi.h>

#include <memory>

#include "addon/bulk/scan.h"

namespace rankscope::bulk {

// The scan that a `ScanRequest` of extension/features/buffers/io/bulk.ts describes. Throws unless each of its
// fields lies within a row of `stride` bytes.
std::unique_ptr<Scan> ReadScanRequest(const Napi::Object& request, size_t stride);

// Throws unless the value is a whole number from `least` to `greatest`.
size_t ReadCount(const Napi::Value& value, size_t least, size_t greatest);

// Reads a `Leaf` of extension/layout/leaves.ts, which must lie within `stride` bytes.
Field ReadField(const Napi::Value& value, size_t stride);

}  // namespace rankscope::bulk
