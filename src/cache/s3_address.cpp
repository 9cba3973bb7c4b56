#include "cache/s3_address.hpp"

#include <fmt/format.h>

#include "config/ini.hpp"
#include "os/path.hpp"

namespace cudac::cache {
namespace {

class AwsProfile {
  public:
    explicit AwsProfile(const os::Environment& environment)
        : environment_(environment), name_(lower(environment.find("AWS_PROFILE").value_or(""))) {
        if (name_.empty()) name_ = "default";
        read("AWS_CONFIG_FILE", "config");
        read("AWS_SHARED_CREDENTIALS_FILE", "credentials");
    }

    /// The first of the variables that is set, or else the profile's value.
    [[nodiscard]] std::string find(Names variables, std::string_view key) const {
        for (const auto variable : variables) {
            if (auto value = environment_.get(std::string(variable)); !value.empty()) return value;
        }
        for (const auto* prefix : {"", "profile "}) {
            if (const auto value = files_.find(fmt::format("{}{}.{}", prefix, name_, key), {})) return value->text;
        }
        return "";
    }

  private:
    void read(const std::string& variable, const std::string& name) {
        constexpr std::size_t largest_file = 1U << 20U;
        const auto file = path::with_home(environment_.find(variable).value_or("~/.aws/" + name), environment_.home());
        Words warnings;
        try {
            if (os::is_file(file)) files_.read(os::read_file(file, largest_file), file, warnings);
        } catch (const UsageError&) {
            // The reader's own message may quote a line with a key.
            throw Failure(fmt::format("{} is not a file of AWS profiles", file));
        }
    }

    const os::Environment& environment_;
    std::string name_;
    config::Ini files_;
};

std::string percent_encoded(std::string_view path) {
    std::string encoded;
    for (const char c : path)
        encoded += is_word_character(c) || contains("/.-~", c) ? std::string(1, c)
                                                               : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    return encoded;
}

}  // namespace

void resolve_s3(RemoteAddress& address, const os::Environment& environment) {
    const auto place = address.url.substr(address.url.find("//") + 2);
    const auto bucket = place.substr(0, place.find('/'));
    // The name becomes part of a host's, and must not be able to name another host.
    if (bucket.empty() ||
        !std::ranges::all_of(bucket, [](char c) { return is_word_character(c) || contains(".-", c); }))
        throw Failure("the bucket's name is missing, or holds a character that it cannot");
    const auto prefix = percent_encoded(place.substr(bucket.size()));

    const AwsProfile profile(environment);
    address.s3_region = profile.find({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
    if (address.s3_region.empty()) address.s3_region = "us-east-1";
    auto endpoint = profile.find({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url");
    const auto amazon =
        fmt::format("s3.{}.amazonaws.com{}", address.s3_region, address.s3_region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificate does not cover a host name with a bucket's dots in it.
    if (endpoint.empty() && contains(bucket, '.')) endpoint = "https://" + amazon;
    if (!endpoint.empty() && !starts_with_any(endpoint, {"http://", "https://"}))
        throw Failure("the S3 endpoint must start with https:// or http://");
    address.url = endpoint.empty() ? fmt::format("https://{}.{}{}", bucket, amazon, prefix)
                                   : path::join(endpoint, bucket) + prefix;
    if (const auto bundle = profile.find({"AWS_CA_BUNDLE"}, "ca_bundle"); !bundle.empty())
        address.authority_file = bundle;

    // The three come from one place: a profile's token does not go with a variable's key.
    const bool is_in_variables = !environment.get("AWS_ACCESS_KEY_ID").empty();
    const auto credential = [&](const std::string& variable) {
        return std::string(trim(is_in_variables ? environment.get(variable) : profile.find({}, lower(variable))));
    };
    address.user = credential("AWS_ACCESS_KEY_ID");
    address.token = address.user.empty() ? "" : credential("AWS_SECRET_ACCESS_KEY");
    address.session_token = credential("AWS_SESSION_TOKEN");
    if (!address.user.empty() && address.token.empty()) throw Failure("there is an AWS access key, but no secret key");
    if (address.user.empty() && !environment.get("AWS_PROFILE").empty())
        throw Failure("AWS_PROFILE names no profile that holds keys; `aws configure export-credentials` gives them");
}

}  // namespace cudac::cache
