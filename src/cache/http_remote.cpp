#include <curl/curl.h>

#include <mutex>
#include <vector>

#include "cache/remote.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"

namespace cudac::cache {
namespace {

/// libcurl and the thirty libraries behind it take several cache hits' time to load, so they load on first use.
struct Curl {
    os::Library library{{"libcurl.so.4", "libcurl-gnutls.so.4"}};
    decltype(&curl_global_init) global_init = library.function<decltype(curl_global_init)>("curl_global_init");
    decltype(&curl_easy_init) init = library.function<decltype(curl_easy_init)>("curl_easy_init");
    decltype(&curl_easy_reset) reset = library.function<decltype(curl_easy_reset)>("curl_easy_reset");
    decltype(&curl_easy_cleanup) cleanup = library.function<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
    decltype(&curl_easy_setopt) set = library.function<decltype(curl_easy_setopt)>("curl_easy_setopt");
    decltype(&curl_easy_getinfo) get = library.function<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
    decltype(&curl_easy_perform) perform = library.function<decltype(curl_easy_perform)>("curl_easy_perform");
    decltype(&curl_easy_strerror) describe = library.function<decltype(curl_easy_strerror)>("curl_easy_strerror");
};

constexpr long http_ok = 200;

struct Transfer {
    const Curl& curl;
    CURL* handle = nullptr;
    const os::Sink* sink = nullptr;
    std::string_view upload = {};
    std::size_t ignored = 0;
    std::exception_ptr error = nullptr;

    [[nodiscard]] long status() const {
        long code = 0;
        curl.get(handle, CURLINFO_RESPONSE_CODE, &code);
        return code;
    }
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* state) {
    constexpr std::size_t longest_error_page = 1U << 20U;
    auto& transfer = *static_cast<Transfer*>(state);
    if (transfer.sink == nullptr || transfer.status() != http_ok)
        return (transfer.ignored += size) > longest_error_page ? 0 : size;
    try {
        (*transfer.sink)({bytes, size});
        return size;
    } catch (...) {
        transfer.error = std::current_exception();
        return 0;
    }
}

std::size_t supply(char* bytes, std::size_t /*one*/, std::size_t size, void* state) {
    auto& upload = static_cast<Transfer*>(state)->upload;
    const auto copied = upload.copy(bytes, size);
    upload.remove_prefix(copied);
    return copied;
}

int should_stop(void* /*state*/, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/, curl_off_t /*d*/) {
    return os::pending_signal() != 0 ? 1 : 0;
}

class HttpRemote : public Remote {
  public:
    explicit HttpRemote(RemoteAddress address) : address_(std::move(address)) {
        curl_.global_init(CURL_GLOBAL_DEFAULT);
    }
    ~HttpRemote() override {
        for (CURL* handle : idle_) curl_.cleanup(handle);
    }
    HttpRemote(const HttpRemote&) = delete;
    HttpRemote& operator=(const HttpRemote&) = delete;

    bool get(const std::string& name, const os::Sink& sink) override {
        constexpr long not_found = 404;
        const auto status = perform(name, {.curl = curl_, .sink = &sink});
        if (status != http_ok && status != not_found) throw Failure(fmt::format("the server answers {}", status));
        return status == http_ok;
    }

    void put(const std::string& name, const std::string& file) override {
        constexpr long too_large = 413;
        const os::MappedFile content(file);
        if (content.bytes().empty()) throw EntryRefused("an entry left the local cache before it was sent");
        const auto status = perform(name, {.curl = curl_, .upload = content.bytes()});
        if (status == too_large)
            throw EntryRefused(
                "the server answers 413; raise its limit on a request's size (nginx: client_max_body_size)");
        if (status / 100 != 2) throw Failure(fmt::format("the server answers {} to a PUT", status));
    }

  private:
    void configure(Transfer& transfer, const std::string& url) const {
        constexpr long slowest_bytes_per_second = 1024;
        const auto set = [&](CURLoption option, auto value) { curl_.set(transfer.handle, option, value); };
        const long timeout = address_.timeout_seconds;
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_USERAGENT, "cudac/" CUDAC_VERSION);
        set(CURLOPT_CONNECTTIMEOUT, timeout);
        set(CURLOPT_LOW_SPEED_LIMIT, slowest_bytes_per_second);
        set(CURLOPT_LOW_SPEED_TIME, timeout);
        set(CURLOPT_NOPROGRESS, 0L);
        set(CURLOPT_XFERINFOFUNCTION, should_stop);
        set(CURLOPT_WRITEFUNCTION, receive);
        set(CURLOPT_WRITEDATA, &transfer);
        if (!address_.authority_file.empty()) set(CURLOPT_CAINFO, address_.authority_file.c_str());
        if (!address_.user.empty()) {
            set(CURLOPT_USERNAME, address_.user.c_str());
            set(CURLOPT_PASSWORD, address_.token.c_str());
        } else if (!address_.token.empty()) {
            set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
            set(CURLOPT_XOAUTH2_BEARER, address_.token.c_str());
        }
        if (transfer.sink != nullptr) return;
        set(CURLOPT_UPLOAD, 1L);
        set(CURLOPT_READFUNCTION, supply);
        set(CURLOPT_READDATA, &transfer);
        set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(transfer.upload.size()));
    }

    long perform(const std::string& name, Transfer transfer) {
        transfer.handle = take_handle();
        configure(transfer, path::join(address_.url, name));
        const auto code = curl_.perform(transfer.handle);
        const auto status = transfer.status();
        curl_.reset(transfer.handle);
        {
            const std::lock_guard lock(mutex_);
            idle_.push_back(transfer.handle);
        }
        if (transfer.error) std::rethrow_exception(transfer.error);
        // A server may refuse an upload, and hang up, before it has all been sent.
        if (code != CURLE_OK && status < 400) throw Failure(curl_.describe(code));
        return status;
    }

    /// A handle keeps its connection open.
    CURL* take_handle() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) idle_.push_back(curl_.init());
        CURL* handle = idle_.back();
        idle_.pop_back();
        if (handle == nullptr) throw Failure("libcurl does not start");
        return handle;
    }

    RemoteAddress address_;
    Curl curl_;
    std::mutex mutex_;
    std::vector<CURL*> idle_;
};

}  // namespace

std::unique_ptr<Remote> http_remote(const RemoteAddress& address) { return std::make_unique<HttpRemote>(address); }

}  // namespace cudac::cache
