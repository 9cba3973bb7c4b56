#include "cache/remote.hpp"

#include "os/path.hpp"

namespace cudac::cache {
namespace {

class FolderRemote : public Remote {
  public:
    explicit FolderRemote(std::string directory) : directory_(std::move(directory)) {}

    bool get(const std::string& name, const os::Sink& sink) override {
        const auto file = path::join(directory_, name);
        if (!os::is_file(file)) return false;
        os::read_pieces(file, sink);
        return true;
    }

    void put(const std::string& name, const std::string& file) override {
        const auto destination = path::join(directory_, name);
        os::make_directories(path::parent(destination));
        os::copy_file(file, destination);
    }

  private:
    std::string directory_;
};

}  // namespace

std::unique_ptr<Remote> open_remote(const std::string& url, unsigned timeout_seconds,
                                    const os::Environment& environment, const std::stop_token& stop) {
    constexpr std::size_t longest_token = 65536;
    if (url.starts_with("file://")) return std::make_unique<FolderRemote>(url.substr(url.find("//") + 2));
    RemoteAddress address{.url = url,
                          .timeout_seconds = timeout_seconds,
                          .authority_file = environment.get("SSL_CERT_FILE"),
                          .stop = stop};
    if (url.starts_with("s3://")) return s3_remote(std::move(address), environment);
    address.user = environment.get("CUDAC_REMOTE_USER");
    address.token = environment.get("CUDAC_REMOTE_TOKEN");
    if (const auto file = environment.get("CUDAC_REMOTE_TOKEN_FILE"); address.token.empty() && !file.empty()) {
        address.token = replace_all(os::read_file(file, longest_token), "\uFEFF", "");
    }
    address.token = trim(address.token);
    if (has_any_of(address.token + address.user, std::string_view("\r\n\0", 3)))
        throw Failure("the token or user has more than one line");
    address.has_bazel_layout = url.starts_with("bazel+");
    if (address.has_bazel_layout) address.url.erase(0, url.find('+') + 1);
    return url.starts_with("redis") ? redis_remote(address) : http_remote(address);
}

}  // namespace cudac::cache
