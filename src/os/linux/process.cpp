#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/linux/inherited.hpp"
#include "os/signals.hpp"
#include "support/stopwatch.hpp"

namespace cudac::os {
namespace {

std::vector<char*> pointers_to(Words& words) {
    std::vector<char*> pointers;
    for (auto& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

class FileActions {
  public:
    FileActions() { posix_spawn_file_actions_init(&actions_); }
    ~FileActions() { posix_spawn_file_actions_destroy(&actions_); }
    FileActions(const FileActions&) = delete;
    FileActions& operator=(const FileActions&) = delete;
    posix_spawn_file_actions_t* get() { return &actions_; }

  private:
    posix_spawn_file_actions_t actions_{};
};

/// Reads what is there. False at the end of the stream.
bool read_available(int descriptor, const Sink& sink) {
    std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
    const auto size = ::read(descriptor, buffer.data(), buffer.size());
    if (size > 0) sink({buffer.data(), static_cast<std::size_t>(size)});
    return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN));
}

std::vector<int> children_of(int parent) {
    std::vector<int> children;
    const auto tasks = fmt::format("/proc/{}/task", parent);
    if (is_file(fmt::format("{}/{}/children", tasks, parent))) {
        for (const auto& task : list_directory(tasks)) {
            for (const auto& id : split(read_file_or_nothing(fmt::format("{}/{}/children", tasks, task)))) {
                children.push_back(static_cast<int>(leading_number(id)));
            }
        }
        return children;
    }
    for (const auto& id : list_directory("/proc")) {
        if (is_digit(id[0]) &&
            contains(read_file_or_nothing(fmt::format("/proc/{}/status", id)), fmt::format("\nPPid:\t{}\n", parent))) {
            children.push_back(static_cast<int>(leading_number(id)));
        }
    }
    return children;
}

void kill_tree(int root) {
    if (root <= 0) return;
    // Stopped first, so that it starts nothing new while its children are found.
    ::kill(root, SIGSTOP);
    for (const int child : children_of(root)) kill_tree(child);
    ::kill(root, SIGKILL);
}

}  // namespace

std::uint64_t memory_of_tree_kb(int root) {
    constexpr std::size_t longest_line = 200;
    // The second and third numbers are the resident pages, and those of them that belong to files.
    const auto pages = split(read_head(fmt::format("/proc/{}/statm", root), longest_line));
    auto kb = pages.size() < 3 ? 0
                               : (leading_number(pages[1]) - leading_number(pages[2])) *
                                     static_cast<std::uint64_t>(::getpagesize() / 1024);
    for (const int child : children_of(root)) kb += memory_of_tree_kb(child);
    return kb;
}

void leave_caller() {
    if (::fork() != 0) ::_exit(0);
    ::setsid();
    close_descriptors_from(0);
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) ::open("/dev/null", O_RDWR);
}

Process::Process(const Launch& launch) {
    const auto program = find_program(launch.argv.at(0), launch.environment.find("PATH").value_or("/usr/bin:/bin"));
    if (program.empty()) {
        errno = ENOENT;
        fail("run", launch.argv[0]);
    }
    FileActions actions;
    std::array<Descriptor, 2> write_ends;
    if (!launch.share_streams) {
        for (std::size_t i = 0; i < streams_.size(); ++i) {
            std::array<int, 2> ends{};
            if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("make a pipe for", program);
            streams_.at(i) = Descriptor(ends[0]);
            write_ends.at(i) = Descriptor(ends[1]);
            posix_spawn_file_actions_adddup2(actions.get(), ends[1], static_cast<int>(i) + 1);
        }
        if (!launch.share_input)
            posix_spawn_file_actions_addopen(actions.get(), STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    for (const auto& passed : launch.descriptors)
        posix_spawn_file_actions_adddup2(actions.get(), passed.ours, passed.theirs);

    Words argv = launch.argv;
    Words variables;
    for (const auto& [name, value] : launch.environment.variables)
        variables.push_back(fmt::format("{}={}", name, value));
    const int error = posix_spawn(&id_, program.c_str(), actions.get(), nullptr, pointers_to(argv).data(),
                                  pointers_to(variables).data());
    if (error != 0) {
        errno = error;
        fail("run", program);
    }
}

Process::~Process() {
    if (id_ == 0) return;
    kill();
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool Process::pump(int moment_ms) {
    if (!streams_[0] && !streams_[1]) return false;
    std::array<pollfd, 2> wanted{{{streams_[0].number(), POLLIN, 0}, {streams_[1].number(), POLLIN, 0}}};
    ::poll(wanted.data(), wanted.size(), moment_ms);
    for (std::size_t i = 0; i < streams_.size(); ++i) {
        auto& text = i == 0 ? exit_.out : exit_.err;
        auto& stream = wanted.at(i);
        while (stream.revents != 0) {
            if (!read_available(stream.fd, [&](std::string_view piece) { text += piece; })) {
                streams_.at(i).close();
                break;
            }
            if (pending_signal() != 0 || ::poll(&stream, 1, 0) <= 0) break;
        }
    }
    return streams_[0] || streams_[1];
}

bool Process::is_running() const {
    siginfo_t child{};
    return ::waitid(P_PID, static_cast<id_t>(id_), &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid == 0;
}

std::uint64_t Process::memory_kb() const { return memory_of_tree_kb(id_); }

void Process::kill() const { kill_tree(id_); }

void Process::terminate() {
    constexpr double patience_ms = 3000;
    ::kill(id_, SIGTERM);
    const Stopwatch since;
    while (since.elapsed_ms() < patience_ms && pump()) continue;
    kill();
}

Exit Process::wait() {
    int status = 0;
    rusage usage{};
    while (::wait4(id_, &status, 0, &usage) < 0) {
        if (errno != EINTR) fail("wait for process", fmt::to_string(std::exchange(id_, 0)));
        // The terminal sends SIGINT and SIGQUIT to the child itself.
        if (pending_signal() == SIGTERM || pending_signal() == SIGHUP) ::kill(id_, pending_signal());
    }
    id_ = 0;
    exit_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    exit_.code = exit_.signal != 0 ? 128 + exit_.signal : WEXITSTATUS(status);
    exit_.peak_rss_kb = static_cast<std::uint64_t>(usage.ru_maxrss);
    return std::move(exit_);
}

}  // namespace cudac::os
