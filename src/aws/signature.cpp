#include "aws/signature.hpp"

#include <fmt/chrono.h>

#include "os/hasher.hpp"
#include "os/url.hpp"

namespace cudac::aws {
namespace {

Digest hmac(std::string_view key, std::string_view message) {
    constexpr std::size_t block_size = 64;
    std::string block(key.size() > block_size ? os::digest_of(key).view() : key);
    block.resize(block_size);
    const auto padded = [&](char pad) {
        auto bytes = block;
        for (char& c : bytes) c = static_cast<char>(c ^ pad);
        return bytes;
    };
    return os::digest_of(padded(0x5C).append(os::digest_of(padded(0x36).append(message)).view()));
}

}  // namespace

Words signing_headers(const Request& request, const Keys& keys, std::string_view region, std::string_view service,
                      std::int64_t now_s) {
    if (keys.id.empty()) return {};
    const auto time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now_s));
    const auto body = service == "s3" ? "UNSIGNED-PAYLOAD" : os::digest_of(request.body).hex();
    const auto url = os::read_url(request.url);
    std::map<std::string, std::string> signed_headers{
        {"host", url.authority()}, {"x-amz-content-sha256", body}, {"x-amz-date", time}};
    if (!keys.session_token.empty()) signed_headers["x-amz-security-token"] = keys.session_token;

    Words headers;
    Words names;
    auto canonical = fmt::format("{}\n{}\n\n", request.method, url.path);
    for (const auto& [name, value] : signed_headers) {
        headers.push_back(fmt::format("{}: {}", name, value));
        names.push_back(name);
        canonical += fmt::format("{}:{}\n", name, value);
    }
    canonical += fmt::format("\n{}\n{}", join(names, ";"), body);

    const auto scope = fmt::format("{:.8}/{}/{}/aws4_request", time, region, service);
    auto key = "AWS4" + keys.secret;
    for (const auto& part : split(scope, "/")) key = hmac(key, part).view();
    const auto signature =
        hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, os::digest_of(canonical).hex()));
    headers.push_back(fmt::format("Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                                  keys.id, scope, join(names, ";"), signature.hex()));
    return headers;
}

}  // namespace cudac::aws
