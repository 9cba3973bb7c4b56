// libcurl, with connections that are kept between requests, and waits that can be cancelled at once.
#pragma once

#include <mutex>
#include <vector>

#include "cache/remote.hpp"
#include "os/linux/curl_library.hpp"

namespace cudac::cache {

using os::curl;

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
