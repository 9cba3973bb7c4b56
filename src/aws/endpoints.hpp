// The HTTP addresses of a bucket, and of the service that hands out keys for roles (STS).
#pragma once

#include "aws/profiles.hpp"

namespace cudac::aws {

std::string region_of(const Profiles& profiles);

/// For an address such as s3://BUCKET/PREFIX. Throws Failure.
std::string bucket_url(std::string_view address, const Profiles& profiles);
std::string sts_url(const Profiles& profiles);

/// The kind of error that a page from AWS names; empty if none. The rest of the page may repeat the credentials.
std::string error_code_in(std::string_view page);

}  // namespace cudac::aws
