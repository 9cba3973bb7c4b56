#include "cache/token_policy.hpp"

#include "testing.hpp"

namespace cudac {
namespace {

cache::TokenDecision decision_for(const std::string& url, const std::string& users_url,
                                  const std::string& token_host = "") {
    return cache::decide_on_token(url, users_url,
                                  {{{"CUDAC_REMOTE_TOKEN", "secret"}, {"CUDAC_REMOTE_TOKEN_HOST", token_host}}});
}

}  // namespace

TEST_CASE("a token goes only to the host that CUDAC_REMOTE_TOKEN_HOST names") {
    for (const auto* host : {"cache.example", "CACHE.example:8443", "https://cache.example:8443/"}) {
        const auto decision = decision_for("https://cache.example:8443/team", "", host);
        CHECK((decision.may_send && decision.warnings.empty()));
    }
    for (const auto* url : {"https://cache.example.evil.example/", "https://evil.example/cache.example",
                            "https://evil.example?cache.example", "https://evil.example#cache.example",
                            "https:///evil.example", "redis://evil.example:1/0"})
        CHECK_FALSE(decision_for(url, url, "cache.example").may_send);
    CHECK_FALSE(decision_for("https://cache.example:2/", "", "cache.example:1").may_send);
    CHECK_FALSE(decision_for("https://cache.example/", "", "cache.example:port").may_send);
    CHECK(decision_for("bazel+https://cache.example", "", " cache.example\n").warnings.empty());
}

TEST_CASE("a token draws a warning if only the checkout names its host, or if it travels in the clear") {
    CHECK_THAT(decision_for("https://a.example/x", "https://b.example/x").warnings.at(0),
               Mentions("only this checkout"));
    CHECK(decision_for("https://a.example/x", "https://a.example/y").warnings.empty());
    for (const auto* url : {"http://a.example/", "redis://a.example:6379", "http://127.0.0.1.example/"}) {
        CHECK(decision_for(url, url).may_send);
        CHECK_THAT(decision_for(url, url).warnings.at(0), Mentions("in the clear"));
    }
    for (const auto* url : {"http://localhost:80/", "http://127.0.0.2/", "redis://[::1]:6379", "file:///mnt/cache"})
        CHECK(decision_for(url, url).warnings.empty());
    CHECK(cache::decide_on_token("http://a.example/", "", {}).warnings.empty());
}

}  // namespace cudac
