#pragma once

#include <string>

#include "addon/launch/system.h"
#include "format/relay.h"
#include "relay/tls_stream.h"

namespace rankscope::relay {

using launch::Checked;
using launch::Descriptor;

std::string NodeName();
// `10.1.0.1:40312`, or a socket's path.
std::string HostAddress();

// These throw std::system_error. None blocks for more than a few seconds once the other end is out of reach.

// An encrypted connection on which each side has proved that it knows the job's secret.
TlsStream Dial(format::Hello hello);

// A Unix socket, connected to `path` or bound to it.
Descriptor LocalSocket(const std::string& path, bool bound);

}  // namespace rankscope::relay
