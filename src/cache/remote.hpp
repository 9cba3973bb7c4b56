// All that a shared cache must do: keep bytes under a name.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "os/environment.hpp"
#include "os/io.hpp"
#include "support/error.hpp"

namespace cudac::cache {

/// The server works, and will not take this one entry.
struct EntryRefused : Failure {
    using Failure::Failure;
};

/// A dropped connection or a busy server: the same request may well succeed in a moment.
struct TransientFailure : Failure {
    using Failure::Failure;
};

/// Both methods may be called from several threads. They throw Failure, with no secret in the message.
class Remote {
  public:
    virtual ~Remote() = default;
    /// False if there is no such entry.
    virtual bool get(const std::string& name, const os::Sink& sink) = 0;
    virtual void put(const std::string& name, const std::string& file) = 0;
};

struct RemoteAddress {
    std::string url;
    unsigned timeout_seconds = 0;
    std::string user;
    std::string token;
    std::string authority_file;  ///< Certificates to trust in place of the system's.
    std::stop_token stop;        ///< Ends the requests that are under way.
    bool has_bazel_layout = false;
    /// If set, it gives the headers that authorise a request, from its method and address.
    std::function<Words(const std::string&, const std::string&)> sign = {};
};

std::unique_ptr<Remote> http_remote(const RemoteAddress& address);
std::unique_ptr<Remote> s3_remote(RemoteAddress address, const os::Environment& environment);
std::unique_ptr<Remote> redis_remote(const RemoteAddress& address);

/// By the scheme of the URL, with the credentials that the environment gives.
std::unique_ptr<Remote> open_remote(const std::string& url, unsigned timeout_seconds,
                                    const os::Environment& environment, const std::stop_token& stop);

}  // namespace cudac::cache
