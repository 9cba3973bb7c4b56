#include "cache/token_policy.hpp"

#include "os/url.hpp"

namespace cudac::cache {

TokenDecision decide_on_token(const std::string& url, const std::string& users_url,
                              const os::Environment& environment) {
    TokenDecision decision;
    const bool has_token =
        !environment.get("CUDAC_REMOTE_TOKEN").empty() || !environment.get("CUDAC_REMOTE_TOKEN_FILE").empty();
    if (!has_token || starts_with_any(url, {"file://", "s3://"})) return decision;
    const auto server = os::read_url(url);
    const auto& host = server.host;
    const std::string named(trim(environment.get("CUDAC_REMOTE_TOKEN_HOST")));
    // A name that cannot be read allows no host.
    const auto allowed = os::read_url(named).authority();
    if (!named.empty() && (allowed.empty() || !is_one_of(allowed, {host, server.authority()})))
        return {false,
                {fmt::format("the token is not sent to {}, since CUDAC_REMOTE_TOKEN_HOST is {}", server.authority(),
                             allowed.empty() ? "no host's name" : allowed)}};
    if (named.empty() && os::read_url(users_url).host != host) {
        decision.warnings.push_back(
            fmt::format("your token goes to {}, which only this checkout's cudac.ini names. Set "
                        "CUDAC_REMOTE_TOKEN_HOST to the host that you trust",
                        host));
    }
    if (!is_one_of(server.scheme, {"https", "bazel+https", "rediss"}) && !server.is_loopback())
        decision.warnings.push_back(
            fmt::format("your token goes to {} in the clear, where others on the network can read it", host));
    return decision;
}

}  // namespace cudac::cache
