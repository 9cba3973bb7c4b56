#include "cache/token_policy.hpp"

namespace cudac::cache {
namespace {

/// HOST or HOST:PORT, from an address or from one of those.
std::string authority_of(std::string_view url) {
    if (const auto slashes = url.find("://"); slashes != std::string_view::npos) url.remove_prefix(slashes + 3);
    return lower(trim(url.substr(0, url.find_first_of("/?#"))));
}

std::string host_of(std::string_view url) {
    const auto authority = authority_of(url);
    return authority.starts_with('[') ? authority.substr(0, authority.find(']') + 1)
                                      : authority.substr(0, authority.find(':'));
}

bool is_loopback(const std::string& host) {
    return host == "localhost" || host == "[::1]" ||
           (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

}  // namespace

TokenDecision decide_on_token(const std::string& url, const std::string& users_url,
                              const os::Environment& environment) {
    TokenDecision decision;
    const bool has_token =
        !environment.get("CUDAC_REMOTE_TOKEN").empty() || !environment.get("CUDAC_REMOTE_TOKEN_FILE").empty();
    if (!has_token || starts_with_any(url, {"file://", "s3://"})) return decision;
    const auto host = host_of(url);
    const auto allowed = authority_of(environment.get("CUDAC_REMOTE_TOKEN_HOST"));
    if (!allowed.empty() && allowed != host && allowed != authority_of(url))
        return {false,
                {fmt::format("the token is not sent to {}, since CUDAC_REMOTE_TOKEN_HOST is {}", authority_of(url),
                             allowed)}};
    if (allowed.empty() && host_of(users_url) != host) {
        decision.warnings.push_back(
            fmt::format("your token goes to {}, which only this checkout's cudac.ini names. Set "
                        "CUDAC_REMOTE_TOKEN_HOST to the host that you trust",
                        host));
    }
    if (!starts_with_any(url, {"https://", "bazel+https://", "rediss://"}) && !is_loopback(host))
        decision.warnings.push_back(
            fmt::format("your token goes to {} in the clear, where others on the network can read it", host));
    return decision;
}

}  // namespace cudac::cache
