// A shared cache in Redis. hiredis writes the commands and reads the replies, and libcurl carries the bytes, since
// Debian's hiredis has no TLS.
#include <hiredis/hiredis.h>

#include "cache/curl.hpp"
#include "os/url.hpp"

namespace cudac::cache {
namespace {

class RedisRemote : public Remote {
  public:
    explicit RedisRemote(RemoteAddress address) : address_(std::move(address)) { curl(); }

    /// In pieces, so that memory and the wait for each answer stay bounded whatever the entry's size.
    bool get(const std::string& name, const os::Sink& sink) override {
        constexpr std::size_t piece_size = 4U << 20U;
        for (std::size_t start = 0;; start += piece_size) {
            const auto reply =
                command({"GETRANGE", key_for(name), fmt::to_string(start), fmt::to_string(start + piece_size - 1)});
            if (reply->type != REDIS_REPLY_STRING) throw Failure("the server's answer is not a string");
            sink({reply->str, reply->len});
            if (reply->len < piece_size) return start + reply->len > 0;
        }
    }

    void put(const std::string& name, const std::string& file) override {
        constexpr std::size_t largest_value = 512U << 20U;
        const os::MappedFile content(file);
        if (content.bytes().empty() || content.bytes().size() > largest_value)
            throw EntryRefused("an entry does not fit a Redis value");
        command({"SET", key_for(name), content.bytes()});
    }

  private:
    using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

    static std::string key_for(const std::string& name) { return "cudac:" + name; }

    Reply command(Names words) {
        while (true) {
            auto channel = idle_.take();
            const bool was_idle = channel != nullptr;
            if (!was_idle) channel = connect();
            try {
                auto reply = send(*channel, words);
                idle_.give_back(std::move(channel));
                return reply;
            } catch (const TransientFailure&) {
                // A server may close connections that are idle.
                if (!was_idle) throw;
            }
        }
    }

    static void send_request(CurlChannel& channel, Names words) {
        std::vector<const char*> starts;
        std::vector<std::size_t> sizes;
        for (const auto word : words) {
            starts.push_back(word.data());
            sizes.push_back(word.size());
        }
        char* request = nullptr;
        const auto size = redisFormatCommandArgv(&request, static_cast<int>(words.size()), starts.data(), sizes.data());
        if (size < 0) throw Failure("there is no memory for a request");
        const std::unique_ptr<char, decltype(&redisFreeCommand)> owner(request, redisFreeCommand);
        channel.send({request, static_cast<std::size_t>(size)});
    }

    static Reply send(CurlChannel& channel, Names words) {
        send_request(channel, words);
        const std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader(redisReaderCreate(), redisReaderFree);
        void* parsed = nullptr;
        while (parsed == nullptr) {
            const auto bytes = channel.receive();
            if (redisReaderFeed(reader.get(), bytes.data(), bytes.size()) != REDIS_OK ||
                redisReaderGetReply(reader.get(), &parsed) != REDIS_OK)
                throw Failure("the server does not speak Redis's protocol");
        }
        Reply reply(static_cast<redisReply*>(parsed), freeReplyObject);
        if (reply->type != REDIS_REPLY_ERROR) return reply;
        // Only the error's code is shown: its text can repeat the command, and so the password.
        const std::string_view text(reply->str, reply->len);
        const auto message = fmt::format("the server answers {} to {}", text.substr(0, text.find(' ')), *words.begin());
        if (starts_with_any(text, {"LOADING", "BUSY", "TRYAGAIN"})) throw TransientFailure(message);
        if (*words.begin() == "SET") throw EntryRefused(message);
        throw Failure(message);
    }

    /// redis[s]://HOST[:PORT][/DATABASE]
    std::unique_ptr<CurlChannel> connect() {
        constexpr long usual_port = 6379;
        const auto url = os::read_url(address_.url);
        auto channel = std::make_unique<CurlChannel>(address_);
        // With CONNECT_ONLY, the scheme only says whether to use TLS: redis becomes http, and rediss https.
        channel->prepare("http" + address_.url.substr(std::string_view("redis").size()));
        if (url.port.empty()) channel->set(CURLOPT_PORT, usual_port);
        channel->set(CURLOPT_CONNECT_ONLY, 1L);
        channel->set(CURLOPT_PROXY, "");
        channel->set(CURLOPT_SSL_ENABLE_ALPN, 0L);
        if (const auto code = channel->perform(); code != CURLE_OK) throw_curl_error(code);
        if (!address_.user.empty()) {
            send(*channel, {"AUTH", address_.user, address_.token});
        } else if (!address_.token.empty()) {
            send(*channel, {"AUTH", address_.token});
        }
        if (const auto folders = split(url.path, "/"); !folders.empty() && folders[0] != "0")
            send(*channel, {"SELECT", folders[0]});
        return channel;
    }

    RemoteAddress address_;
    IdleChannels idle_;
};

}  // namespace

std::unique_ptr<Remote> redis_remote(const RemoteAddress& address) { return std::make_unique<RedisRemote>(address); }

}  // namespace cudac::cache
