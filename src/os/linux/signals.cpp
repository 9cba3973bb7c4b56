#include "os/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>

#include "support/text.hpp"

namespace cudac::os {
namespace {

void handle(int signal, void (*handler)(int)) {
    struct sigaction action {};
    // What the caller chose to ignore, as nohup does, stays ignored.
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) return;
    action = {};
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) handle(signal, note_signal);
    // These become write errors. Unlike SIG_IGN, a handler is not passed on to children.
    for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, [](int) {});
    // Children of a process that ignores SIGCHLD leave no exit status.
    std::signal(SIGCHLD, SIG_DFL);
}

void die_by_signal(int signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    _exit(128 + signal);
}

std::string signal_name(int signal) {
    // In the order of their numbers, from 1. glibc has such a table only from 2.32 on.
    const auto names = split(
        "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU "
        "URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS");
    return signal > 0 && signal <= std::ssize(names) ? "SIG" + names[signal - 1] : fmt::format("signal {}", signal);
}

bool is_kill_signal(int signal) { return signal == SIGKILL; }

void sleep_ms(unsigned milliseconds) {
    usleep(milliseconds * 1000);
    throw_if_interrupted();
}

}  // namespace cudac::os
