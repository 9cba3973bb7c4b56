#include "os/jobserver.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/linux/inherited.hpp"
#include "support/text.hpp"

namespace cudac::os {
namespace {

/// Opening the pipe anew gives us a non-blocking flag of our own; the inherited one is shared with make.
Descriptor open_pipe(const std::string& path, int mode) {
    struct stat info {};
    if (::stat(path.c_str(), &info) != 0 || !S_ISFIFO(info.st_mode)) return {};
    return Descriptor(::open(path.c_str(), mode | O_NONBLOCK | O_CLOEXEC));
}

bool is_one_pipe(const Descriptor& left, const Descriptor& right) {
    struct stat first {};
    struct stat second {};
    return ::fstat(left.number(), &first) == 0 && ::fstat(right.number(), &second) == 0 &&
           first.st_ino == second.st_ino;
}

[[noreturn]] void guard(int lifeline, int tokens, const std::atomic<int>& held) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(signal, SIG_IGN);
    ::dup2(lifeline, 0);
    ::dup2(tokens, 1);
    // It must not keep our locks and pipes open.
    close_descriptors_from(2);
    char nothing = 0;
    while (::read(0, &nothing, 1) < 0 && errno == EINTR) continue;
    for (int left = held; left > 0; --left) write_all(1, "+");
    _exit(0);
}

}  // namespace

std::unique_ptr<Jobserver> Jobserver::connect(const std::string& makeflags) {
    std::string address;
    // make puts a backslash before a space in the fifo's path.
    for (const auto& escaped : split(replace_all(makeflags, "\\ ", "\1"))) {
        const auto word = replace_all(escaped, "\1", " ");
        if (word == "--") break;
        if (starts_with_any(word, {"--jobserver-auth=", "--jobserver-fds="})) address = word.substr(word.find('=') + 1);
    }
    Words ends = split(address, ",");
    if (address.starts_with("fifo:")) {
        ends.assign(2, address.substr(address.find(':') + 1));
    } else if (ends.size() == 2 && to_number(ends[0]) && to_number(ends[1])) {
        for (auto& end : ends) end.insert(0, "/proc/self/fd/");
    } else {
        return nullptr;
    }
    // Were the write end closed, opening the read end could take its number.
    struct stat info {};
    if (::stat(ends[1].c_str(), &info) != 0) return nullptr;
    auto read_end = open_pipe(ends[0], O_RDONLY);
    auto write_end = open_pipe(ends[1], O_WRONLY);
    if (!is_one_pipe(read_end, write_end)) return nullptr;
    return std::make_unique<Jobserver>(std::move(read_end), std::move(write_end), info.st_ino);
}

Jobserver::~Jobserver() {
    lifeline_.close();
    while (guardian_ > 0 && ::waitpid(guardian_, nullptr, 0) < 0 && errno == EINTR) continue;
    if (held_ != nullptr) ::munmap(held_, sizeof *held_);
}

bool Jobserver::start_guardian() {
    if (guardian_ != 0) return guardian_ > 0;
    guardian_ = -1;
    void* shared = ::mmap(nullptr, sizeof *held_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return false;
    held_ = new (shared) std::atomic<int>(0);
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    const Descriptor watched(ends[0]);
    lifeline_ = Descriptor(ends[1]);
    guardian_ = ::fork();
    if (guardian_ == 0) guard(watched.number(), write_end_.number(), *held_);
    return guardian_ > 0;
}

std::optional<char> Jobserver::try_take() {
    char token = 0;
    if (!start_guardian() || ::read(read_end_.number(), &token, 1) != 1) return std::nullopt;
    ++*held_;
    return token;
}

void Jobserver::give_back(char token) {
    --*held_;
    write_all(write_end_.number(), {&token, 1});
}

}  // namespace cudac::os
