// A compiler that serves several sources starts with stand-ins for its file names. While it parses the head, a page in
// each copy of a stand-in is inaccessible, so it cannot measure, hash or copy one unnoticed.
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>

#include "os/linux/preloaded/mappings.hpp"
#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"
#include "snapshot/linux/preloaded/run.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, performance-no-int-to-ptr)
namespace cudac::os::resume {

using namespace snapshot::protocol;

namespace {

struct sigaction tools_fault_action;
void (*fault_handler)(const char*) = nullptr;

char* places[512];
size_t place_count = 0;

void give_up() {
    tell(Event::name_used, run.position);
    raise(SIGKILL);
}

char* guarded_page_of(char* place) { return place + getpagesize() - reinterpret_cast<size_t>(place) % getpagesize(); }

void protect(char* place, int protection) {
    if (mprotect(guarded_page_of(place), getpagesize(), protection) != 0) give_up();
}

/// The tool has freed this copy, and put something else at its start.
bool is_overwritten(const char* place) { return strncmp(place, stand_in_start, strlen(stand_in_start)) != 0; }

void on_guard_touched(const char* address) {
    for (size_t i = 0; i < place_count; ++i) {
        const char* page = guarded_page_of(places[i]);
        // A start that reaches into the guarded page cannot be looked at.
        if (address < page || address >= page + getpagesize() || places[i] + strlen(stand_in_start) > page ||
            !is_overwritten(places[i]))
            continue;
        protect(places[i], PROT_READ | PROT_WRITE);
        places[i] = places[--place_count];
        return;
    }
    give_up();
}

bool is_whole_stand_in(const char* place, const char* end) {
    const long size = stand_in_size(getpagesize());
    if (end - place <= size) return false;
    for (const char* at = place + strlen(stand_in_start) + 1; at < place + size; ++at) {
        if (*at != stand_in_filler) return false;
    }
    return true;
}

void find_stand_ins(char* at, const char* end) {
    for (; (at = static_cast<char*>(memmem(at, end - at, stand_in_start, strlen(stand_in_start)))) != nullptr; ++at) {
        if (!is_whole_stand_in(at, end)) continue;
        if (place_count == sizeof places / sizeof *places) give_up();
        places[place_count++] = at;
    }
}

}  // namespace

void catch_faults(void (*on_fault)(const char*)) {
    fault_handler = on_fault;
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    action.sa_sigaction = [](int, siginfo_t* fault, void*) { fault_handler(static_cast<char*>(fault->si_addr)); };
    sigaction(SIGSEGV, &action, &tools_fault_action);
}

void stop_catching_faults() { sigaction(SIGSEGV, &tools_fault_action, nullptr); }

void guard_stand_ins() {
    if (!for_each_private_mapping(find_stand_ins)) give_up();
    catch_faults(on_guard_touched);
    for (size_t i = 0; i < place_count; ++i) protect(places[i], PROT_NONE);
}

void replace_stand_ins() {
    if (place_count == 0) return;
    stop_catching_faults();
    for (size_t i = 0; i < place_count; ++i) protect(places[i], PROT_READ | PROT_WRITE);
    const long size = stand_in_size(getpagesize());
    for (; place_count > 0; --place_count) {
        char* place = places[place_count - 1];
        if (is_overwritten(place) || !is_whole_stand_in(place, place + size + 1)) continue;
        const char* name = find_variable(names_variable);
        for (int number = place[strlen(stand_in_start)] - 'a'; number > 0; --number) name = strchr(name, '\n') + 1;
        const size_t length = strcspn(name, "\n");
        constexpr size_t longest_suffix = 64;
        memmove(place + length, place + size, strnlen(place + size, longest_suffix) + 1);
        memcpy(place, name, length);
    }
    tell(Event::named);
}

}  // namespace cudac::os::resume
// NOLINTEND(modernize-avoid-c-arrays, performance-no-int-to-ptr)
