// The waiting compiler, the copies that it forks, and the proxy that stands for a copy in its build.
#include <dirent.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>

#include "os/linux/control_group.hpp"
#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"
#include "snapshot/linux/preloaded/run.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace cudac::os::resume {

using namespace snapshot::protocol;
using tracing::direct_call;
using tracing::open_unseen;

namespace {

constexpr int library_descriptor = 198;
constexpr int proxy_descriptor = 194;
/// The last stands for the working directory.
constexpr int passed[] = {0,  1, 2, channel_descriptor, directory_descriptor, library_descriptor, scratch_descriptor,
                          193};
constexpr size_t passed_count = sizeof passed / sizeof *passed;
constexpr int first_spare_descriptor = 210;
constexpr int tick_ms = 500;

/// The proxy's variables follow it.
struct Request {
    unsigned long command_hash;
    size_t variables_size;
    size_t variable_count;
};

/// A request with its descriptors, as sendmsg and recvmsg take it.
struct Envelope {
    Request request{};
    iovec part{&request, sizeof request};
    alignas(cmsghdr) char rights[CMSG_SPACE(sizeof passed)]{};
    msghdr header{nullptr, 0, &part, 1, rights, sizeof rights, 0};
};

pid_t copy_process = 0;

[[noreturn]] void leave(int code) {
    for (;;) direct_call(SYS_exit_group, code);
}

bool send_all(int socket, const void* bytes, size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
}

bool receive_all(int socket, void* bytes, size_t size) {
    return recv(socket, bytes, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

void set_patience(int socket, time_t seconds) {
    const timeval patience{seconds, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

int new_socket() { return static_cast<int>(direct_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

sockaddr_un address_in(const char* head) {
    sockaddr_un address{AF_UNIX, {}};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", head, socket_name);
    return address;
}

/// -1 unless the other end is this user's.
pid_t peer_of(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid() ? peer.pid : -1;
}

long seconds_now() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

/// `groups` has the directory of a control group on each line.
bool is_memory_short(const char* groups) {
    constexpr uint64_t least_share = 10;
    static char text[8192];
    tracing::read_small_file("/proc/meminfo", text, sizeof text);
    if (number_after(text, "MemAvailable:", unlimited_memory) < number_after(text, "MemTotal:", 0) / least_share)
        return true;
    for (const char* group = groups; *group != '\0'; group += strspn(group, "\n")) {
        const auto length = static_cast<int>(strcspn(group, "\n"));
        const auto [limit, available] = read_group_memory([&](const char* file) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%.*s/%s", length, group, file);
            tracing::read_small_file(path, text, sizeof text);
            return text;
        });
        if (available < limit / least_share) return true;
        group += length;
    }
    return false;
}

/// A process that belongs to no build, and listens in a head's directory for as long as it is wanted.
class Guest {
  public:
    /// Returns twice, as fork does. In the caller, `is_guest` is false.
    explicit Guest(const char* head) : idle_s_(number_in(idle_variable)), address_(address_in(head)) {
        snprintf(head_, sizeof head_, "%s", head);
        if (const char* groups = find_variable(groups_variable)) snprintf(groups_, sizeof groups_, "%s", groups);
        int started[2];
        if (pipe2(started, O_CLOEXEC) != 0) return;
        const pid_t middle = fork();
        if (middle != 0) {
            close(started[1]);
            char listens = 0;
            if (direct_call(SYS_read, started[0], reinterpret_cast<long>(&listens), 1) == 1) tell(Event::waiting);
            close(started[0]);
            if (middle > 0) waitpid(middle, nullptr, 0);
            return;
        }
        if (fork() != 0) leave(0);
        is_guest = true;
        setsid();
        sigemptyset(&endings_);
        for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&endings_, signal);
        sigprocmask(SIG_BLOCK, &endings_, nullptr);
        // This signal comes if the program's file is cut short. The tool's own handler would be gone with it.
        signal(SIGBUS, [](int) { leave(1); });
        const int listening = new_socket();
        if (bind(listening, reinterpret_cast<const sockaddr*>(&address_), sizeof address_) != 0 ||
            listen(listening, SOMAXCONN) != 0 || !tracing::status_at(AT_FDCWD, address_.sun_path, socket_file_))
            leave(1);
        listener_ = fcntl(listening, F_DUPFD_CLOEXEC, first_spare_descriptor);
        direct_call(SYS_write, started[1], reinterpret_cast<long>("1"), 1);
    }

    /// Closes all but the socket, and these.
    void let_go(int kept = -1) const { close_descriptors(listener_, kept); }

    /// The next caller, or -1 after a moment. It ends the process when that is no longer wanted.
    int next_caller() {
        pollfd wanted{listener_, POLLIN, 0};
        const int caller = poll(&wanted, 1, tick_ms) > 0 ? accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC) : -1;
        struct stat now {};
        // With its socket gone, the directory may be another process's by now.
        if (!tracing::status_at(AT_FDCWD, address_.sun_path, now) || now.st_ino != socket_file_.st_ino) end();
        const timespec no_time{};
        if (has_program_changed() || is_memory_short(groups_) || sigtimedwait(&endings_, nullptr, &no_time) > 0 ||
            is_idle()) {
            remove_head();
            end();
        }
        return caller;
    }

    void note_use() { used_s_ = seconds_now(); }

    /// For a fork that goes on to compile.
    void stop_being_guest() const {
        close(listener_);
        // The tool's handlers would report these as a failed compile.
        for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCHLD}) ::signal(signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &endings_, nullptr);
    }

    void leave_mark(const char* name) const {
        char path[sizeof head_ + 16];
        snprintf(path, sizeof path, "%s/%s", head_, name);
        close(open_unseen(path, O_WRONLY | O_CREAT));
    }

    bool is_guest = false;

  private:
    /// cudac touches the directory when it uses the files there.
    bool is_idle() {
        struct stat directory {};
        if (tracing::status_at(AT_FDCWD, head_, directory) && directory.st_mtime != touched_) note_use();
        touched_ = directory.st_mtime;
        return seconds_now() - used_s_ > idle_s_;
    }

    [[noreturn]] static void end() {
        kill(0, SIGKILL);
        leave(0);
    }

    void remove_head() const {
        const int directory = open_unseen(head_, O_RDONLY);
        tracing::for_each_name(directory, [&](const char* name) {
            direct_call(SYS_unlinkat, directory, reinterpret_cast<long>(name), 0);
        });
        direct_call(SYS_unlinkat, AT_FDCWD, reinterpret_cast<long>(head_), AT_REMOVEDIR);
    }

    long idle_s_;
    long used_s_ = seconds_now();
    time_t touched_ = 0;
    sockaddr_un address_;
    char head_[sizeof address_.sun_path]{};
    char groups_[PATH_MAX]{};
    struct stat socket_file_ {};
    sigset_t endings_{};
    int listener_ = -1;
};

void leave_working_directory() { direct_call(SYS_chdir, reinterpret_cast<long>("/")); }

bool take_variables(const Request& request) {
    const size_t table_size = (request.variable_count + 1) * sizeof(char*);
    void* room =
        mmap(nullptr, table_size + request.variables_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return false;
    char* text = static_cast<char*>(room) + table_size;
    if (!receive_all(proxy_descriptor, text, request.variables_size)) return false;
    environ = static_cast<char**>(room);
    for (size_t i = 0; i < request.variable_count; ++i, text += strlen(text) + 1) environ[i] = text;
    return true;
}

/// It changes nothing before the proxy has answered, since that may have given up and started the tool by itself.
void become_copy(int caller, const Request& request, int (&received)[passed_count]) {
    setsid();
    const pid_t proxy = peer_of(caller);
    for (int& each : received) each = fcntl(each, F_DUPFD, first_spare_descriptor);
    dup2(fcntl(caller, F_DUPFD, first_spare_descriptor), proxy_descriptor);
    for (size_t i = 0; i < passed_count; ++i) dup2(received[i], passed[i]);
    const int directory = passed[passed_count - 1];
    char go = 0;
    copy_process = getpid();
    if (direct_call(SYS_fchdir, directory) != 0 || !take_variables(request)) leave(1);
    close(directory);
    close_descriptors_except_the_runs();
    if (!reopen_own_descriptors() || !send_all(proxy_descriptor, &copy_process, sizeof copy_process) ||
        !receive_all(proxy_descriptor, &go, 1))
        leave(1);
    // The proxy sends nothing more, so this signal comes when it ends.
    pollfd ended{proxy_descriptor, POLLIN, 0};
    if (fcntl(proxy_descriptor, F_SETOWN, copy_process) != 0 || fcntl(proxy_descriptor, F_SETSIG, SIGKILL) != 0 ||
        fcntl(proxy_descriptor, F_SETFL, O_ASYNC) != 0 || poll(&ended, 1, 0) != 0)
        leave(1);
    tracing::continue_log_of(proxy);
    copy_head_into_huge_pages();
}

bool send_request(int server) {
    Envelope envelope;
    envelope.request.command_hash = run.command_hash;
    for (char** each = environ; *each != nullptr; ++each) {
        envelope.request.variables_size += strlen(*each) + 1;
        ++envelope.request.variable_count;
    }
    int descriptors[passed_count];
    memcpy(descriptors, passed, sizeof passed);
    const int directory = descriptors[passed_count - 1] = open_unseen(".", O_PATH);
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof descriptors);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), descriptors, sizeof descriptors);
    bool is_sent = sendmsg(server, &envelope.header, MSG_NOSIGNAL) == sizeof(Request);
    close(directory);
    for (char** each = environ; is_sent && *each != nullptr; ++each)
        is_sent = send_all(server, *each, strlen(*each) + 1);
    return is_sent;
}

void print_messages_of_head() {
    const int file = open_unseen(messages_file, O_RDONLY);
    char piece[4096];
    for (long size = 0; (size = read(file, piece, sizeof piece)) > 0;) {
        if (write(STDERR_FILENO, piece, size) != size) break;
    }
    close(file);
}

bool is_stopped(pid_t process) {
    char path[32];
    char status[256];
    snprintf(path, sizeof path, "/proc/%d/status", process);
    tracing::read_small_file(path, status, sizeof status);
    return strstr(status, "\nState:\tT") != nullptr;
}

}  // namespace

void run_as_proxy(const char* head) {
    constexpr time_t patience_s = 3;
    const sockaddr_un address = address_in(head);
    const int server = new_socket();
    set_patience(server, patience_s);
    pid_t copy = 0;
    if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || peer_of(server) < 0 ||
        !send_request(server) || !receive_all(server, &copy, sizeof copy)) {
        close(server);
        return tell(Event::not_resumed);
    }
    tell(Event::resumed, copy);
    print_messages_of_head();
    int code = 0;
    pollfd answer{server, POLLIN, 0};
    send_all(server, "1", 1);
    while (poll(&answer, 1, tick_ms) <= 0 && !is_stopped(copy)) continue;
    if (answer.revents == 0 || !receive_all(server, &code, sizeof code)) {
        tell(Event::lost);
        code = 1;
    }
    tracing::note_end();
    leave(code);
}

void report_exit(int code) {
    if (copy_process != getpid() || has_program_changed()) return;
    tracing::note_libraries();
    // The build need not wait while the kernel frees this process's memory.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) close(stream);
    send_all(proxy_descriptor, &code, sizeof code);
}

bool leave_waiting_compiler(const char* head) {
    Guest guest(head);
    if (!guest.is_guest) return false;
    guest.let_go();
    leave_working_directory();
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        const int caller = guest.next_caller();
        if (caller < 0) continue;
        Envelope envelope;
        set_patience(caller, 1);
        if (peer_of(caller) >= 0 && recvmsg(caller, &envelope.header, 0) == sizeof(Request) &&
            envelope.header.msg_controllen >= CMSG_LEN(sizeof passed) &&
            envelope.request.command_hash == run.command_hash) {
            guest.note_use();
            if (fork() == 0) {
                int received[passed_count];
                memcpy(received, CMSG_DATA(CMSG_FIRSTHDR(&envelope.header)), sizeof received);
                set_patience(caller, 0);
                guest.stop_being_guest();
                become_copy(caller, envelope.request, received);
                return true;
            }
        }
        guest.let_go();
    }
}

void run_in_background(const char* head) {
    constexpr int niceness = 10;
    Guest guest(head);
    if (!guest.is_guest) leave(0);
    // Where Linux schedules each session as a group, a process's niceness counts only within its session.
    if (number_in(for_later_variable) == 1) {
        const int group = open_unseen("/proc/self/autogroup", O_WRONLY);
        dprintf(group, "%d", niceness);
        close(group);
    }
    guest.let_go(library_descriptor);
    pid_t child = fork();
    if (child == 0) {
        guest.stop_being_guest();
        dup2(open_unseen(head, O_RDONLY), directory_descriptor);
        for (int stream = 0; stream <= STDERR_FILENO; ++stream)
            dup2(stream == STDIN_FILENO ? open_unseen("/dev/null", O_RDONLY)
                                        : open_unseen(messages_file, O_WRONLY | O_CREAT | O_APPEND),
                 stream);
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
        return;
    }
    guest.let_go();
    leave_working_directory();
    for (int status = 0;; close(guest.next_caller())) {
        if (child == 0) continue;
        guest.note_use();
        const pid_t ended = child < 0 ? -1 : waitpid(child, &status, WNOHANG);
        if (ended == 0) continue;
        guest.leave_mark(ended == child && status == 0 ? finished_name : failed_name);
        child = 0;
    }
}

}  // namespace cudac::os::resume
// NOLINTEND(modernize-avoid-c-arrays)
