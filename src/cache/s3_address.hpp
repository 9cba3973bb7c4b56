// Where an s3:// address leads, and with which keys, by the variables and files of AWS's own tools.
#pragma once

#include "cache/remote.hpp"

namespace cudac::cache {

/// Turns `address.url` into an HTTP address, and fills in the region and the keys. With no keys, requests are
/// anonymous.
void resolve_s3(RemoteAddress& address, const os::Environment& environment);

}  // namespace cudac::cache
