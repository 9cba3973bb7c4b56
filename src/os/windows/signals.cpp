#include "os/signals.hpp"

#include <csignal>

#include "os/windows/win32.hpp"
#include "support/text.hpp"

namespace cudac::os {
namespace {

BOOL WINAPI on_console_event(DWORD event) {
    note_signal(SIGINT);
    // After any other event the process ends when this returns, so it must leave time to clean up.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

}  // namespace

void catch_signals() { SetConsoleCtrlHandler(on_console_event, TRUE); }

void die_by_signal(int /*signal*/) { ExitProcess(STATUS_CONTROL_C_EXIT); }

std::string signal_name(int signal) { return fmt::format("signal {}", signal); }

void sleep_ms(unsigned milliseconds) {
    Sleep(milliseconds);
    throw_if_interrupted();
}

}  // namespace cudac::os
