#include <hiredis/hiredis.h>

#include <mutex>

#include "cache/remote.hpp"

namespace cudac::cache {
namespace {

class RedisRemote : public Remote {
  public:
    explicit RedisRemote(RemoteAddress address) : address_(std::move(address)) {}

    /// In pieces, so that memory and the wait for each answer stay bounded whatever the entry's size.
    bool get(const std::string& name, const os::Sink& sink) override {
        constexpr std::size_t piece_size = 4U << 20U;
        const std::lock_guard lock(mutex_);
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
        const std::lock_guard lock(mutex_);
        command({"SET", key_for(name), content.bytes()});
    }

  private:
    using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

    static std::string key_for(const std::string& name) { return "cudac:" + name; }

    Reply command(Names words) {
        // After one failure, fail at once, so that the queued threads do not each wait for a timeout.
        if (!failure_.empty()) throw Failure(failure_);
        try {
            if (!connection_) connect();
            return send(words);
        } catch (const EntryRefused&) {
            throw;
        } catch (const Failure& error) {
            failure_ = error.what();
            throw;
        }
    }

    Reply send(Names words) {
        std::vector<const char*> starts;
        std::vector<std::size_t> sizes;
        for (const auto word : words) {
            starts.push_back(word.data());
            sizes.push_back(word.size());
        }
        Reply reply(static_cast<redisReply*>(redisCommandArgv(connection_.get(), static_cast<int>(words.size()),
                                                              starts.data(), sizes.data())),
                    freeReplyObject);
        if (!reply) throw Failure(fmt::format("no answer: {}", connection_->errstr));
        if (reply->type != REDIS_REPLY_ERROR) return reply;
        // Only the error's code is shown: its text can repeat the command, and so the password.
        const std::string_view text(reply->str, reply->len);
        const auto message = fmt::format("the server answers {} to {}", text.substr(0, text.find(' ')), *words.begin());
        if (starts_with_any(text, {"OOM", "READONLY", "NOPERM"}) && *words.begin() == "SET")
            throw EntryRefused(message);
        throw Failure(message);
    }

    /// redis://HOST[:PORT][/DATABASE]
    void connect() {
        constexpr int usual_port = 6379;
        const auto parts = split(address_.url.substr(address_.url.find("//") + 2), "/");
        const auto place = parts.empty() ? "" : parts[0];
        const auto colon = place.ends_with(']') ? std::string::npos : place.rfind(':');
        const auto host = place.starts_with('[') ? std::string(between(place, "[", "]")) : place.substr(0, colon);
        const int port =
            colon == std::string::npos ? usual_port : static_cast<int>(leading_number(place.substr(colon + 1)));
        const timeval timeout{address_.timeout_seconds, 0};
        connection_.reset(redisConnectWithTimeout(host.c_str(), port, timeout));
        if (!connection_ || connection_->err != 0)
            throw Failure(connection_ ? connection_->errstr : "hiredis does not start");
        os::keep_from_children(connection_->fd);
        redisSetTimeout(connection_.get(), timeout);
        if (!address_.user.empty()) {
            send({"AUTH", address_.user, address_.token});
        } else if (!address_.token.empty()) {
            send({"AUTH", address_.token});
        }
        if (parts.size() > 1) send({"SELECT", parts[1]});
    }

    RemoteAddress address_;
    std::mutex mutex_;
    std::string failure_;
    std::unique_ptr<redisContext, decltype(&redisFree)> connection_{nullptr, redisFree};
};

}  // namespace

std::unique_ptr<Remote> redis_remote(const RemoteAddress& address) { return std::make_unique<RedisRemote>(address); }

}  // namespace cudac::cache
