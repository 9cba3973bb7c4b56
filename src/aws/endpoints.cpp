#include "aws/endpoints.hpp"

#include <fmt/format.h>

#include "os/url.hpp"
#include "support/error.hpp"

namespace cudac::aws {
namespace {

/// A name that becomes part of a host's must not be able to name another host.
bool is_plain_name(std::string_view name) {
    return !name.empty() && std::ranges::all_of(name, [](char c) { return is_word_character(c) || contains(".-", c); });
}

/// Empty if the user names none.
std::string configured_endpoint(const Profiles& profiles, const std::string& service, std::string_view variable) {
    if (profiles.is_on({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}, "ignore_configured_endpoint_urls")) return "";
    auto url = profiles.setting({variable, "AWS_ENDPOINT_URL"}, "");
    if (const auto services = profiles.setting({}, "services"); url.empty() && !services.empty()) {
        if (!profiles.services.contains(services))
            throw Failure(fmt::format("AWS's config file has no section [services {}]", services));
        url = value_in(profiles.services.at(services), service + ".endpoint_url");
    }
    if (url.empty()) url = profiles.setting({}, "endpoint_url");
    if (!url.empty() && (!starts_with_any(url, {"http://", "https://"}) || has_any_of(url, "@?# \n")))
        throw Failure(
            fmt::format("the {} endpoint must be https://HOST or http://HOST, with any port and path", service));
    while (url.ends_with('/')) url.pop_back();
    return url;
}

bool wants_fips(const Profiles& profiles) { return profiles.is_on({"AWS_USE_FIPS_ENDPOINT"}, "use_fips_endpoint"); }

std::string domain_of(const std::string& region) {
    return region.starts_with("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

std::string amazons_s3(const Profiles& profiles) {
    const auto region = region_of(profiles);
    const bool is_dual = profiles.is_on({}, "s3.use_dualstack_endpoint") ||
                         profiles.is_on({"AWS_USE_DUALSTACK_ENDPOINT"}, "use_dualstack_endpoint");
    const auto* stack = is_dual ? ".dualstack" : "";
    if (profiles.is_on({}, "s3.use_accelerate_endpoint"))
        return fmt::format("https://s3-accelerate{}.amazonaws.com", stack);
    return fmt::format("https://s3{}{}.{}.{}", wants_fips(profiles) ? "-fips" : "", stack, region, domain_of(region));
}

/// No certificate covers a host name with a bucket's dots in it.
bool can_lead_host_name(const std::string& bucket, const std::string& endpoint) {
    return !os::read_url(endpoint).has_numeric_host() && bucket == lower(bucket) && !contains(bucket, '_') &&
           (!contains(bucket, '.') || endpoint.starts_with("http://"));
}

}  // namespace

std::string region_of(const Profiles& profiles) {
    // boto3 reads only the first of these, and AWS's other tools the second too.
    auto region = profiles.setting({"AWS_DEFAULT_REGION", "AWS_REGION"}, "region");
    if (region.empty()) return "us-east-1";
    if (!is_plain_name(region)) throw Failure(fmt::format("{} is not the name of an AWS region", quoted_text(region)));
    return region;
}

std::string bucket_url(std::string_view address, const Profiles& profiles) {
    const auto place = address.substr(address.find("//") + 2);
    const std::string bucket(place.substr(0, place.find('/')));
    if (!is_plain_name(bucket)) throw Failure("the bucket's name is missing, or holds a character that it cannot");
    const auto prefix = percent_encoded(place.substr(bucket.size()), "/");

    const auto configured = configured_endpoint(profiles, "s3", "AWS_ENDPOINT_URL_S3");
    auto endpoint = configured.empty() ? amazons_s3(profiles) : configured;
    const auto style = profiles.setting({}, "s3.addressing_style");
    if ((configured.empty() ? style != "path" : style == "virtual") && can_lead_host_name(bucket, endpoint))
        return endpoint.insert(endpoint.find("//") + 2, bucket + '.') + prefix;
    return fmt::format("{}/{}{}", endpoint, bucket, prefix);
}

std::string sts_url(const Profiles& profiles) {
    if (const auto configured = configured_endpoint(profiles, "sts", "AWS_ENDPOINT_URL_STS"); !configured.empty())
        return configured + '/';
    const auto region = region_of(profiles);
    return fmt::format("https://sts{}.{}.{}/", wants_fips(profiles) ? "-fips" : "", region, domain_of(region));
}

std::string error_code_in(std::string_view page) {
    const auto code = between(page, "<Code>", "</Code>");
    return std::string(code.size() < 50 && std::ranges::all_of(code, is_word_character) ? code : "");
}

}  // namespace cudac::aws
