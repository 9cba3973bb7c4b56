// libcurl, with connections that are kept between requests, and waits that can be cancelled at once.
#pragma once

#include <curl/curl.h>

#include <mutex>
#include <vector>

#include "cache/remote.hpp"
#include "os/library.hpp"

namespace cudac::cache {

/// libcurl and the thirty libraries behind it take several cache hits' time to load, so they load on first use.
struct CurlLibrary {
    os::Library library{{"libcurl.so.4", "libcurl-gnutls.so.4"}};
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared
#define CUDAC_CURL_FUNCTION(name) decltype(&curl_##name) name = library.function<decltype(curl_##name)>("curl_" #name)
    CUDAC_CURL_FUNCTION(global_init);
    CUDAC_CURL_FUNCTION(easy_init);
    CUDAC_CURL_FUNCTION(easy_cleanup);
    CUDAC_CURL_FUNCTION(easy_setopt);
    CUDAC_CURL_FUNCTION(easy_getinfo);
    CUDAC_CURL_FUNCTION(easy_strerror);
    CUDAC_CURL_FUNCTION(easy_send);
    CUDAC_CURL_FUNCTION(easy_recv);
    CUDAC_CURL_FUNCTION(multi_init);
    CUDAC_CURL_FUNCTION(multi_cleanup);
    CUDAC_CURL_FUNCTION(multi_add_handle);
    CUDAC_CURL_FUNCTION(multi_remove_handle);
    CUDAC_CURL_FUNCTION(multi_perform);
    CUDAC_CURL_FUNCTION(multi_wait);
    CUDAC_CURL_FUNCTION(multi_info_read);
    CUDAC_CURL_FUNCTION(slist_append);
    CUDAC_CURL_FUNCTION(slist_free_all);
#undef CUDAC_CURL_FUNCTION
    CURLcode start = global_init(CURL_GLOBAL_DEFAULT);
};

/// Throws Failure if libcurl is not installed.
const CurlLibrary& curl();

/// One request at a time. The connection of the last stays open.
class CurlChannel {
  public:
    explicit CurlChannel(const RemoteAddress& address);
    ~CurlChannel();
    CurlChannel(const CurlChannel&) = delete;
    CurlChannel& operator=(const CurlChannel&) = delete;

    /// Forgets the last request, and sets the options that all have.
    void prepare(const std::string& url);
    template <typename Value>
    void set(CURLoption option, Value value) {
        curl().easy_setopt(easy_, option, value);
    }
    template <typename Value>
    [[nodiscard]] Value get(CURLINFO what) const {
        Value value{};
        curl().easy_getinfo(easy_, what, &value);
        return value;
    }
    /// Throws Failure if one would break out of its line.
    void set_headers(const Words& lines);
    CURLcode perform();

    // For a request with CURLOPT_CONNECT_ONLY. They throw Failure.
    void send(std::string_view bytes);
    std::string receive();

  private:
    void end_request();
    void throw_if_cancelled() const;
    /// Repeats the call until the socket is ready for it.
    void transfer(short event, const std::function<CURLcode()>& call);

    const RemoteAddress& address_;
    CURLM* multi_;
    CURL* easy_ = nullptr;
    curl_slist* headers_ = nullptr;
};

/// The connection was lost, or never made. It is worth another try unless it ran out of time.
[[noreturn]] void throw_curl_error(CURLcode code);

/// Channels that no thread is using.
class IdleChannels {
  public:
    /// Null if there is none.
    std::unique_ptr<CurlChannel> take();
    void give_back(std::unique_ptr<CurlChannel> channel);

  private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<CurlChannel>> channels_;
};

}  // namespace cudac::cache
