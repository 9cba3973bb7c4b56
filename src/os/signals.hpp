// A signal only sets a flag. Whoever waits looks at it, and unwinds.
#pragma once

#include <string>

namespace cudac::os {

void catch_signals();
void note_signal(int signal);
/// The signal that asked cudac to stop, or 0.
int pending_signal();
/// The same, and it is then forgotten.
int take_pending_signal();
void throw_if_interrupted();

/// Interrupts the work under way as a signal would, unless one has arrived.
void request_cancellation();

/// Lets work go on after a cancellation. A signal stays pending.
void withdraw_cancellation();

/// Ends the process as that signal does when nobody catches it.
[[noreturn]] void die_by_signal(int signal);
/// "SIGKILL".
std::string signal_name(int signal);
bool is_kill_signal(int signal);
/// Returns early, by throwing Interrupted, if a signal arrives.
void sleep_ms(unsigned milliseconds);

}  // namespace cudac::os
