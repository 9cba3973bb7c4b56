#include "cache/curl.hpp"

#include "os/signals.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cache {
namespace {

constexpr int moment_ms = 10;

int keep_socket_from_children(void* /*state*/, curl_socket_t socket, curlsocktype /*purpose*/) {
    os::keep_from_children(socket);
    return CURL_SOCKOPT_OK;
}

}  // namespace

void throw_curl_error(CURLcode code) {
    const auto* message = curl().easy_strerror(code);
    const bool was_dropped = code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
                             code == CURLE_PARTIAL_FILE || code == CURLE_SEND_FAIL_REWIND || code == CURLE_HTTP2 ||
                             code == CURLE_HTTP2_STREAM;
    if (was_dropped) throw TransientFailure(message);
    throw Failure(message);
}

CurlChannel::CurlChannel(const RemoteAddress& address) : address_(address), multi_(curl().multi_init()) {
    if (multi_ == nullptr) throw Failure("libcurl does not start");
}

CurlChannel::~CurlChannel() {
    end_request();
    curl().multi_cleanup(multi_);
}

void CurlChannel::end_request() {
    if (easy_ == nullptr) return;
    curl().multi_remove_handle(multi_, easy_);
    curl().easy_cleanup(std::exchange(easy_, nullptr));
    curl().slist_free_all(std::exchange(headers_, nullptr));
}

void CurlChannel::set_headers(const Words& lines) {
    for (const auto& line : lines) {
        if (has_any_of(line, std::string_view("\r\n\0", 3))) throw Failure("a key or token has more than one line");
        headers_ = curl().slist_append(headers_, line.c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_);
}

void CurlChannel::prepare(const std::string& url) {
    constexpr long slowest_bytes_per_second = 1024;
    end_request();
    easy_ = curl().easy_init();
    if (easy_ == nullptr) throw Failure("libcurl does not start");
    const long timeout = address_.timeout_seconds;
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, timeout);
    set(CURLOPT_LOW_SPEED_LIMIT, slowest_bytes_per_second);
    set(CURLOPT_LOW_SPEED_TIME, timeout);
    set(CURLOPT_SOCKOPTFUNCTION, keep_socket_from_children);
    if (!address_.authority_file.empty()) set(CURLOPT_CAINFO, address_.authority_file.c_str());
}

void CurlChannel::throw_if_cancelled() const {
    if (address_.stop.stop_requested() || os::pending_signal() != 0) throw Failure("the request was cancelled");
}

CURLcode CurlChannel::perform() {
    curl().multi_add_handle(multi_, easy_);
    for (int running = 1; curl().multi_perform(multi_, &running) == CURLM_OK && running > 0;) {
        throw_if_cancelled();
        curl().multi_wait(multi_, nullptr, 0, moment_ms, nullptr);
    }
    int left = 0;
    const auto* message = curl().multi_info_read(multi_, &left);
    return message != nullptr ? message->data.result : CURLE_FAILED_INIT;
}

void CurlChannel::transfer(short event, const std::function<CURLcode()>& call) {
    const Stopwatch waited;
    for (auto code = call(); code != CURLE_OK; code = call()) {
        // libcurl reports a connection that the server has closed in several ways.
        if (code != CURLE_AGAIN) throw TransientFailure(curl().easy_strerror(code));
        if (waited.elapsed_ms() > 1000.0 * address_.timeout_seconds) throw_curl_error(CURLE_OPERATION_TIMEDOUT);
        throw_if_cancelled();
        curl_waitfd socket{get<curl_socket_t>(CURLINFO_ACTIVESOCKET), event, 0};
        curl().multi_wait(multi_, &socket, 1, moment_ms, nullptr);
    }
}

void CurlChannel::send(std::string_view bytes) {
    for (std::size_t sent = 0; !bytes.empty(); bytes.remove_prefix(sent))
        transfer(CURL_WAIT_POLLOUT, [&] { return curl().easy_send(easy_, bytes.data(), bytes.size(), &sent); });
}

std::string CurlChannel::receive() {
    std::string bytes(65536, '\0');
    std::size_t size = 0;
    transfer(CURL_WAIT_POLLIN, [&] { return curl().easy_recv(easy_, bytes.data(), bytes.size(), &size); });
    if (size == 0) throw TransientFailure("the server closed the connection");
    bytes.resize(size);
    return bytes;
}

std::unique_ptr<CurlChannel> IdleChannels::take() {
    const std::lock_guard lock(mutex_);
    if (channels_.empty()) return nullptr;
    auto channel = std::move(channels_.back());
    channels_.pop_back();
    return channel;
}

void IdleChannels::give_back(std::unique_ptr<CurlChannel> channel) {
    const std::lock_guard lock(mutex_);
    channels_.push_back(std::move(channel));
}

}  // namespace cudac::cache
