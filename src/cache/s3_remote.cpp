// S3 is a shared cache over HTTP whose requests are signed.
#include <mutex>

#include "aws/credential_chain.hpp"
#include "aws/endpoints.hpp"
#include "cache/curl.hpp"
#include "os/files.hpp"

namespace cudac::cache {
namespace {

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
    constexpr std::size_t longest_answer = 1U << 20U;
    return static_cast<std::string*>(body)->append(bytes, size).size() > longest_answer ? 0 : size;
}

aws::Response send_for_keys(const aws::Request& request, const RemoteAddress& address) {
    CurlChannel channel(address);
    aws::Response response;
    channel.prepare(request.url);
    channel.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.method != "GET") channel.set(CURLOPT_POSTFIELDS, request.body.c_str());
    if (request.is_local) channel.set(CURLOPT_NOPROXY, "*");
    channel.set(CURLOPT_WRITEFUNCTION, collect);
    channel.set(CURLOPT_WRITEDATA, &response.body);
    channel.set_headers(request.headers);
    if (const auto code = channel.perform(); code != CURLE_OK) throw_curl_error(code);
    response.status = channel.get<long>(CURLINFO_RESPONSE_CODE);
    return response;
}

/// Looks for keys at the first request, and again when they are about to expire.
class Signer {
  public:
    Signer(aws::Profiles profiles, RemoteAddress address)
        : profiles_(std::move(profiles)), address_(std::move(address)) {}

    Words sign(const std::string& method, const std::string& url) {
        constexpr std::int64_t margin_s = 60;
        const auto now_s = os::wall_clock_ns() / 1'000'000'000;
        const std::lock_guard lock(mutex_);
        if (!keys_ || (keys_->expiry_s != 0 && keys_->expiry_s < now_s + margin_s)) {
            const auto send = [this](const aws::Request& request) { return send_for_keys(request, address_); };
            keys_ = aws::find_keys(profiles_, {send, now_s, os::user_runtime_directory(), address_.stop});
        }
        return aws::signing_headers({method, url}, *keys_, region_, "s3", now_s);
    }

  private:
    aws::Profiles profiles_;
    RemoteAddress address_;
    std::string region_ = aws::region_of(profiles_);
    std::mutex mutex_;
    std::optional<aws::Keys> keys_;
};

}  // namespace

std::unique_ptr<Remote> s3_remote(RemoteAddress address, const os::Environment& environment) {
    aws::Profiles profiles(environment);
    address.url = aws::bucket_url(address.url, profiles);
    if (const auto bundle = profiles.setting({"AWS_CA_BUNDLE"}, "ca_bundle"); !bundle.empty())
        address.authority_file = bundle;
    address.sign = [signer = std::make_shared<Signer>(std::move(profiles), address)](
                       const std::string& method, const std::string& url) { return signer->sign(method, url); };
    return http_remote(address);
}

}  // namespace cudac::cache
