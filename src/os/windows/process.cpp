#include "os/process.hpp"

#include "os/host.hpp"
#include "os/signals.hpp"
#include "os/windows/win32.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

Descriptor inheritable(const Descriptor& original) {
    HANDLE copy = nullptr;
    DuplicateHandle(GetCurrentProcess(), handle_of(original.number()), GetCurrentProcess(), &copy, 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
    return descriptor_of(copy);
}

/// Returns the end for the child to write to.
Descriptor make_pipe(Descriptor& read_end, const std::string& program) {
    constexpr DWORD capacity = 1U << 20U;
    std::array<HANDLE, 2> ends{};
    if (CreatePipe(&ends[0], &ends[1], nullptr, capacity) == 0) fail("make a pipe for", program);
    read_end = descriptor_of(ends[0]);
    return inheritable(descriptor_of(ends[1]));
}

void read_waiting(const Descriptor& pipe, std::string& text) {
    DWORD waiting = 0;
    while (PeekNamedPipe(handle_of(pipe.number()), nullptr, 0, nullptr, &waiting, nullptr) != 0 && waiting > 0 &&
           pending_signal() == 0) {
        std::string piece(waiting, '\0');
        text.append(piece, 0, std::max<std::ptrdiff_t>(read_some(pipe.number(), piece), 0));
    }
}

void set_dies_with_us(const Descriptor& job, bool dies) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_BREAKAWAY_OK | (dies ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0);
    SetInformationJobObject(handle_of(job.number()), JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

std::wstring environment_block(const Environment& environment) {
    std::string block;
    for (const auto& [name, value] : environment.variables) block += fmt::format("{}={}", name, value) + '\0';
    return widened(block + '\0');
}

bool has_ended(int process, int patience_ms) {
    return WaitForSingleObject(handle_of(process), patience_ms) != WAIT_TIMEOUT;
}

}  // namespace

Process::Process(const Launch& launch)
    : tree_(descriptor_of(CreateJobObjectW(nullptr, nullptr))), may_outlast_interrupt_(launch.may_outlast_interrupt) {
    const auto program = find_program(launch.argv.at(0), launch.environment.get("PATH"));
    if (program.empty())
        throw Failure(fmt::format("cannot run {}: there is no such program", quoted_text(launch.argv[0])));
    STARTUPINFOW start{.cb = sizeof start};
    std::array<Descriptor, 3> theirs;
    if (!launch.share_streams)
        theirs = {inheritable(open_file("NUL", Opening::to_read)), make_pipe(streams_[0], program),
                  make_pipe(streams_[1], program)};
    const auto stream = [&](int number) {
        return handle_of(launch.share_streams || (number == 0 && launch.share_input) ? number
                                                                                     : theirs.at(number).number());
    };
    start.dwFlags = STARTF_USESTDHANDLES;
    start.hStdInput = stream(0);
    start.hStdOutput = stream(1);
    start.hStdError = stream(2);

    PROCESS_INFORMATION child{};
    // It starts suspended, so that nothing that it starts escapes the job.
    if (CreateProcessW(native_path(program).c_str(), widened(command_line(launch.argv)).data(), nullptr, nullptr, TRUE,
                       CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment_block(launch.environment).data(),
                       nullptr, &start, &child) == 0)
        fail("run", program);
    id_ = HandleToLong(child.hProcess);
    set_dies_with_us(tree_, true);
    AssignProcessToJobObject(handle_of(tree_.number()), child.hProcess);
    ResumeThread(child.hThread);
    CloseHandle(child.hThread);
}

Process::~Process() {
    if (id_ == 0) return;
    kill();
    CloseHandle(handle_of(id_));
}

/// It ends with the child, and not with the pipes, which MSVC's mspdbsrv keeps open.
bool Process::pump(int moment_ms) {
    if (!streams_[0]) return false;
    const bool ended = has_ended(id_, moment_ms);
    read_waiting(streams_[0], exit_.out);
    read_waiting(streams_[1], exit_.err);
    return !ended;
}

bool Process::is_running() const { return !has_ended(id_, 0); }

void Process::kill() const {
    constexpr int most_waits = 200;
    TerminateJobObject(handle_of(tree_.number()), STATUS_CONTROL_C_EXIT);
    TerminateProcess(handle_of(id_), STATUS_CONTROL_C_EXIT);
    // Their files cannot be removed until they have gone.
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job{};
    for (int waits = 0; waits < most_waits; ++waits, Sleep(10)) {
        QueryInformationJobObject(handle_of(tree_.number()), JobObjectBasicAccountingInformation, &job, sizeof job,
                                  nullptr);
        if (job.ActiveProcesses == 0 && has_ended(id_, 0)) return;
    }
}

void Process::terminate() { kill(); }

Exit Process::wait() {
    constexpr int moment_ms = 25;
    constexpr int time_to_clean_up_ms = 1000;
    const auto must_stop = [&] { return pending_signal() != 0 && !may_outlast_interrupt_; };
    while (!has_ended(id_, moment_ms) && !must_stop()) continue;
    if (must_stop()) {
        has_ended(id_, time_to_clean_up_ms);
        kill();
    }
    DWORD code = 1;
    GetExitCodeProcess(handle_of(id_), &code);
    CloseHandle(handle_of(std::exchange(id_, 0)));
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION use{};
    QueryInformationJobObject(handle_of(tree_.number()), JobObjectExtendedLimitInformation, &use, sizeof use, nullptr);
    // Other builds may be using an mspdbsrv that this one started.
    set_dies_with_us(tree_, false);
    exit_.code = static_cast<int>(code);
    exit_.peak_rss_kb = use.PeakProcessMemoryUsed / 1024;
    return std::move(exit_);
}

}  // namespace cudac::os
