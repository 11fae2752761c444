#pragma once

#include <string>

namespace rankscope::relay {

// The 32 bytes of HMAC-SHA-256 (RFC 2104, FIPS 180-4). It is written out, since a node may have no such
// library.
std::string Hmac(std::string key, const std::string& message);

}  // namespace rankscope::relay
