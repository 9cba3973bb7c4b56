// The HTTP addresses of a bucket, and of the service that hands out keys for roles (STS).
#pragma once

#include "aws/profiles.hpp"

namespace cudac::aws {

std::string region_of(const Profiles& profiles);

/// For an address such as s3://BUCKET/PREFIX. Throws Failure.
std::string bucket_url(std::string_view address, const Profiles& profiles);
std::string sts_url(const Profiles& profiles);

/// As AWS wants it in a signed request: all but letters, digits, `_.-~` and the characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");

}  // namespace cudac::aws
