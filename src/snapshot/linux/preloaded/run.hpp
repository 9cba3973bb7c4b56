// Lets a compiler wait after its head, and be resumed. docs/resume.md describes the whole.
//
// The compiler is given its input only up to the cut. When it asks for more, it forks, and the fork waits on a socket.
// A later run of the same command becomes a proxy before its main starts: it hands its descriptors and variables to the
// waiting compiler, which forks a copy to read the new tail, and it exits with that copy's code.
#pragma once

#include "os/linux/preloaded/resume.hpp"
#include "snapshot/protocol.hpp"

namespace cudac::os::resume {

using snapshot::protocol::Event;

struct Run {
    bool is_active = false;
    bool reads_whole = false;
    long cut = -1;
    long position = 0;  ///< How much of the input the tool has been given.
    unsigned long command_hash = 0;
};
extern Run run;

/// 0 if the variable is absent.
long number_in(const char* variable);
void tell(Event event, long value = 0);
/// Returns in the tool itself, and in each copy that is resumed later; true in a copy.
bool reach_cut();

/// Does not return if the waiting compiler takes the run over.
void run_as_proxy(const char* head);
/// Returns in a copy that has a proxy's descriptors and variables, and false in the caller.
bool leave_waiting_compiler(const char* head);
/// Returns in a process that belongs to no build. Its parent keeps the head's directory until it is idle.
void run_in_background(const char* head);

void note_inherited_descriptors();
/// False if the tool has a file open that a copy could not open again.
bool remember_own_descriptors();
bool reopen_own_descriptors();
/// All but those two.
void close_descriptors(int kept, int also_kept);
/// All but the standard streams and the reserved ones, up to the scratch directory's.
void close_descriptors_except_the_runs();

/// Has `on_fault` called when the tool touches pages that have been made inaccessible.
void catch_faults(void (*on_fault)(const char* address));
void stop_catching_faults();
void guard_stand_ins();
void replace_stand_ins();

}  // namespace cudac::os::resume
