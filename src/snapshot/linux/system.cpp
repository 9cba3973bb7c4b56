#include "snapshot/system.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::snapshot {
namespace {

std::string read_inherited_state() {
    constexpr int io_priority_of_process = 1;
    const auto root = os::status("/").stamp;
    auto state = fmt::format("{} {} {} {} {}\n", ::getpriority(PRIO_PROCESS, 0), ::sched_getscheduler(0),
                             ::syscall(SYS_ioprio_get, io_priority_of_process, 0), root.device, root.inode);
    for (const auto* file : {"limits", "cgroup", "oom_score_adj", "personality", "attr/current"})
        state += os::read_file_or_nothing(fmt::format("/proc/self/{}", file));
    for (const auto* space : {"mnt", "pid", "user", "net", "uts", "cgroup"})
        state += os::link_target(fmt::format("/proc/self/ns/{}", space));
    for (const auto& line : split(os::read_file_or_nothing("/proc/self/status"), "\n")) {
        if (starts_with_any(line, {"Umask", "Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp", "Cpus_allowed",
                                   "Mems_allowed"}))
            state += line;
    }
    return state;
}

sockaddr_un address_of(const std::string& path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

os::Descriptor local_socket() {
    return os::Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

ResumeChannel::ResumeChannel(os::Launch& launch, const std::string& run_directory)
    : directory_(os::open_file(run_directory, os::Opening::to_read)) {
    std::array<int, 2> ends{};
    if (!directory_ || ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        os::fail("make a socket for", run_directory);
    ours_ = os::Descriptor(ends[0]);
    theirs_ = os::Descriptor(ends[1]);
    launch.environment.variables[protocol::groups_variable] = join(os::memory().groups, "\n");
    launch.descriptors.push_back({theirs_.number(), protocol::channel_descriptor});
    launch.descriptors.push_back({directory_.number(), protocol::directory_descriptor});
}

std::optional<protocol::Message> ResumeChannel::receive() const {
    protocol::Message message{};
    if (::recv(ours_.number(), &message, sizeof message, MSG_DONTWAIT) != sizeof message) return std::nullopt;
    return message;
}

void ResumeChannel::answer(bool is_yes) const { ::send(ours_.number(), &is_yes, 1, MSG_NOSIGNAL); }

const std::string& inherited_state() {
    static const auto state = read_inherited_state();
    return state;
}

std::string stand_in(std::size_t number) {
    auto text = fmt::format("{}{:c}", protocol::stand_in_start, static_cast<char>('a' + number));
    text.resize(protocol::stand_in_size(::getpagesize()), protocol::stand_in_filler);
    return text;
}

bool has_one_thread(int process) { return os::list_directory(fmt::format("/proc/{}/task", process)).size() == 1; }

std::string heads_directory() {
    const auto parent = os::user_runtime_directory();
    if (parent.empty()) return "";
    // The number changes with the protocol or the files in a head, so that no cudac meets another version's.
    const auto directory = parent + "/heads-2";
    os::make_directory(directory, os::Access::private_to_user);
    return os::is_writable_directory(directory) ? directory : "";
}

std::string heads_prefix() { return fmt::format("{:.6}-", os::digest_of(os::memory().limit).hex()); }

bool can_listen_in(const std::string& directory) {
    const auto address = address_of(os::temporary_name_beside(path::join(directory, protocol::socket_name)));
    return ::bind(local_socket().number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
           os::remove_file(address.sun_path);
}

std::optional<int> keeper_of(const std::string& head) {
    const auto address = address_of(path::join(head, protocol::socket_name));
    const auto socket = local_socket();
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::connect(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != ::geteuid())
        return std::nullopt;
    return peer.pid;
}

void remove_head(const std::string& head) {
    // A keeper leads a process group, which holds the compiler that makes a precompiled header.
    if (const auto keeper = keeper_of(head).value_or(0); keeper > 1) ::kill(-keeper, SIGKILL);
    os::remove_tree(head);
}

bool remove_heads_for_memory() {
    const auto directory = heads_directory();
    auto names = directory.empty() ? Words() : os::list_directory(directory);
    std::erase_if(names, [&, prefix = heads_prefix()](const std::string& name) {
        return !name.starts_with(prefix) || !os::is_directory(path::join(directory, name));
    });
    for (const auto& name : names) remove_head(path::join(directory, name));
    return !names.empty();
}

SharedNumbers::SharedNumbers(const std::string& path)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}

std::uint64_t SharedNumbers::get(std::size_t index) const {
    std::uint64_t value = 0;
    const auto size = ::pread(file_.number(), &value, sizeof value, static_cast<off_t>(index * sizeof value));
    return size == sizeof value ? value : 0;
}

void SharedNumbers::set(std::size_t index, std::uint64_t value) const {
    // A number that is lost only costs a shortcut.
    std::ignore = ::pwrite(file_.number(), &value, sizeof value, static_cast<off_t>(index * sizeof value));
}

}  // namespace cudac::snapshot
