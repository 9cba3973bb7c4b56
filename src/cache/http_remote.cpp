// A shared cache over HTTP: a plain or WebDAV server, bazel-remote, or S3.
#include "aws/endpoints.hpp"
#include "cache/curl.hpp"
#include "os/hasher.hpp"
#include "os/path.hpp"
#include "os/url.hpp"
#include "support/log.hpp"

namespace cudac::cache {
namespace {

enum HttpStatus : long {
    ok = 200,
    moved = 301,
    forbidden = 403,
    not_found = 404,
    timed_out = 408,
    conflict = 409,
    too_large = 413,
    too_many = 429,
    not_implemented = 501
};

struct Exchange {
    const char* method = "GET";
    const os::Sink* sink = nullptr;
    std::string_view upload = {};

    const CurlChannel* channel = nullptr;
    long status = 0;
    std::string page = {};  ///< The body of any answer but an entry.
    std::string redirect = {};
    std::exception_ptr error = nullptr;
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* state) {
    constexpr std::size_t longest_error_page = 1U << 20U;
    auto& exchange = *static_cast<Exchange*>(state);
    if (exchange.sink == nullptr || exchange.channel->get<long>(CURLINFO_RESPONSE_CODE) != ok)
        return exchange.page.append(bytes, size).size() > longest_error_page ? 0 : size;
    try {
        (*exchange.sink)({bytes, size});
        return size;
    } catch (...) {
        exchange.error = std::current_exception();
        return 0;
    }
}

std::size_t supply(char* bytes, std::size_t /*one*/, std::size_t size, void* state) {
    auto& upload = static_cast<Exchange*>(state)->upload;
    const auto copied = upload.copy(bytes, size);
    upload.remove_prefix(copied);
    return copied;
}

bool has_same_origin(const os::Url& left, const os::Url& right) {
    return left.scheme == right.scheme && left.authority() == right.authority();
}

[[noreturn]] void refuse_answer(const Exchange& exchange) {
    const auto status = exchange.status;
    const auto code = aws::error_code_in(exchange.page);
    const bool is_elsewhere = is_one_of(code, {"PermanentRedirect", "AuthorizationHeaderMalformed"});
    const auto message = fmt::format("the server answers {}{}{}{}", status, code.empty() ? "" : " " + code,
                                     exchange.sink == nullptr ? " to a PUT" : "",
                                     is_elsewhere ? "; set AWS_REGION to the bucket's" : "");
    // S3 sends RequestTimeout with the status 400.
    if (status == timed_out || code == "RequestTimeout" || status == too_many ||
        (status / 100 == 5 && status != not_implemented))
        throw TransientFailure(message);
    throw Failure(message);
}

class HttpRemote : public Remote {
  public:
    explicit HttpRemote(RemoteAddress address) : address_(std::move(address)) { curl(); }

    bool get(const std::string& name, const os::Sink& sink) override {
        const auto exchange = follow(url_of(path_of(name)), {.sink = &sink});
        const auto code = aws::error_code_in(exchange.page);
        // S3 will not tell whether a key exists to someone who may not list the bucket.
        const bool is_missing = (exchange.status == not_found && code != "NoSuchBucket") ||
                                (exchange.status == forbidden && is_one_of(code, {"", "AccessDenied"}));
        if (exchange.status == forbidden) log::debug("the shared cache answers 403 for {}", name);
        if (exchange.status != ok && !is_missing) refuse_answer(exchange);
        return !is_missing;
    }

    void put(const std::string& name, const std::string& file) override {
        const os::MappedFile content(file);
        if (content.bytes().empty()) throw EntryRefused("an entry left the local cache before it was sent");
        const auto path = path_of(name);
        const Exchange request{.method = "PUT", .upload = content.bytes()};
        auto exchange = follow(url_of(path), request);
        if (exchange.status == conflict) {
            // A WebDAV server wants each folder made first.
            for (std::size_t end = 0; end != std::string::npos; end = path.find('/', end + 1))
                follow(url_of(path.substr(0, end == 0 ? 0 : end + 1)), {.method = "MKCOL"});
            exchange = follow(url_of(path), request);
        }
        if (exchange.status == too_large)
            throw EntryRefused(
                "the server answers 413; raise its limit on a request's size (nginx: client_max_body_size)");
        if (exchange.status / 100 != 2) refuse_answer(exchange);
    }

  private:
    /// bazel-remote checks that an entry under cas/ has its name as its digest, and a packed file does not.
    [[nodiscard]] std::string path_of(const std::string& name) const {
        return address_.has_bazel_layout ? "ac/" + os::digest_of(name).hex() : name;
    }

    [[nodiscard]] std::string url_of(const std::string& path) const {
        const auto query = std::min(address_.url.find('?'), address_.url.size());
        const auto base = address_.url.substr(0, query);
        return fmt::format("{}{}{}{}", base, base.ends_with('/') ? "" : "/", path, address_.url.substr(query));
    }

    /// libcurl would send our own headers on to wherever it is redirected, so redirects are followed here.
    Exchange follow(std::string url, const Exchange& request) {
        constexpr int most_redirects = 5;
        for (int redirects = 0; redirects <= most_redirects; ++redirects) {
            auto exchange = perform(url, request);
            if (exchange.status / 100 != 3 || exchange.redirect.empty()) return exchange;
            if (!exchange.redirect.starts_with("https://") &&
                !(exchange.redirect.starts_with("http://") && url.starts_with("http://")))
                throw Failure("the server redirects to a less safe kind of address");
            url = exchange.redirect;
        }
        throw Failure("the server redirects in a circle");
    }

    /// Returns the headers that go with them.
    Words set_credentials(CurlChannel& channel, const std::string& method, const std::string& url) const {
        if (!address_.user.empty()) {
            channel.set(CURLOPT_USERNAME, address_.user.c_str());
            channel.set(CURLOPT_PASSWORD, address_.token.c_str());
        } else if (!address_.token.empty()) {
            channel.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
            channel.set(CURLOPT_XOAUTH2_BEARER, address_.token.c_str());
        }
        return address_.sign ? address_.sign(method, url) : Words();
    }

    Exchange perform(const std::string& url, Exchange exchange) {
        auto channel = idle_.take();
        if (!channel) channel = std::make_unique<CurlChannel>(address_);
        exchange.channel = channel.get();
        channel->prepare(url);
        channel->set(CURLOPT_USERAGENT, "cudac/" CUDAC_VERSION);
        channel->set(CURLOPT_CUSTOMREQUEST, exchange.method);
        channel->set(CURLOPT_WRITEFUNCTION, receive);
        channel->set(CURLOPT_WRITEDATA, &exchange);
        if (!exchange.upload.empty()) {
            channel->set(CURLOPT_UPLOAD, 1L);
            channel->set(CURLOPT_READFUNCTION, supply);
            channel->set(CURLOPT_READDATA, &exchange);
            channel->set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(exchange.upload.size()));
        }
        auto lines = has_same_origin(os::read_url(url), os::read_url(address_.url))
                         ? set_credentials(*channel, exchange.method, url)
                         : Words();
        // Asking for leave to send the body costs a round trip, which only a large one is worth.
        if (constexpr std::size_t large = 1U << 20U; exchange.upload.size() < large && !address_.sign)
            lines.emplace_back("Expect:");
        channel->set_headers(lines);
        // The signature covers the path as it is spelled here.
        if (address_.sign) channel->set(CURLOPT_PATH_AS_IS, 1L);
        const auto code = channel->perform();
        exchange.status = channel->get<long>(CURLINFO_RESPONSE_CODE);
        if (const auto* redirect = channel->get<const char*>(CURLINFO_REDIRECT_URL)) exchange.redirect = redirect;
        idle_.give_back(std::move(channel));
        if (exchange.error) std::rethrow_exception(exchange.error);
        // A server may refuse an upload, and hang up, before it has all been sent.
        if (code != CURLE_OK && exchange.status < moved) throw_curl_error(code);
        return exchange;
    }

    RemoteAddress address_;
    IdleChannels idle_;
};

}  // namespace

std::unique_ptr<Remote> http_remote(const RemoteAddress& address) { return std::make_unique<HttpRemote>(address); }

}  // namespace cudac::cache
