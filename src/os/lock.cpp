#include "os/lock.hpp"

#include "os/io.hpp"
#include "os/machine.hpp"
#include "os/signals.hpp"

namespace cudac::os {

FileLock::FileLock(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {
    write_all(file_.number(), fmt::format("process {} on {}\n", process_id(), host_name()));
}

FileLock FileLock::take(const std::string& path) {
    while (true) {
        if (auto lock = try_take(path)) return std::move(*lock);
        sleep_ms(2);
    }
}

std::string FileLock::holder(const std::string& path) {
    const auto text = read_head(path, 200);
    return text.empty() ? "another process" : text.substr(0, text.find('\n'));
}

FileLock& FileLock::operator=(FileLock&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(file_, other.file_);
    return *this;
}

FileLock::~FileLock() {
    if (file_) remove_file(path_);
}

}  // namespace cudac::os
