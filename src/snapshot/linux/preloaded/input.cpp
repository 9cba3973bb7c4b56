// Holds the tail of the input back until the tool has asked for it.
#include <sys/mman.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"
#include "snapshot/linux/preloaded/run.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace cudac::os::resume {

using namespace snapshot::protocol;
using tracing::open_unseen;

Run run;

namespace {

void read_cut() { run.cut = find_variable(into_variable) != nullptr ? number_in(cut_variable) : -1; }

bool is_input(const char* path) {
    if (const char* alias = find_variable(alias_variable)) return path != nullptr && strcmp(path, alias) == 0;
    struct stat asked {};
    struct stat input {};
    return tracing::status_at(AT_FDCWD, path, asked) &&
           tracing::status_at(AT_FDCWD, find_variable(input_variable), input) && asked.st_ino == input.st_ino &&
           asked.st_dev == input.st_dev;
}

// cudafe++ and cicc read through stdio, and get a stream of ours.

struct Stream {
    int file;
    off64_t offset;
};
Stream streams[64];
size_t stream_count = 0;
long prologue = 0;

ssize_t read_stream(void* cookie, char* buffer, size_t size) {
    auto& stream = *static_cast<Stream*>(cookie);
    if (prologue > 0 && stream.offset >= prologue) {
        prologue = 0;
        guard_stand_ins();
        if (run.cut < 0) replace_stand_ins();
    }
    while (run.cut >= 0 && stream.offset >= run.cut) {
        if (!reach_cut()) run.cut = -1;
        if (run.cut < 0) replace_stand_ins();
    }
    const long barrier = prologue > 0 ? prologue : run.cut;
    if (barrier > stream.offset && size > static_cast<size_t>(barrier - stream.offset)) size = barrier - stream.offset;
    const ssize_t got = pread(stream.file, buffer, size, stream.offset);
    if (got > 0) stream.offset += got;
    if (stream.offset > run.position) run.position = stream.offset;
    return got;
}

int seek_stream(void* cookie, off64_t* offset, int whence) {
    auto& stream = *static_cast<Stream*>(cookie);
    // The input's size is a fact about the tail.
    if (whence == SEEK_END) run.cut = -1;
    const off64_t base = whence == SEEK_END ? lseek(stream.file, 0, SEEK_END) : whence == SEEK_CUR ? stream.offset : 0;
    *offset = stream.offset = base + *offset;
    return 0;
}

int close_stream(void* cookie) {
    auto& stream = *static_cast<Stream*>(cookie);
    if (&stream + 1 == streams + stream_count) --stream_count;
    return close(stream.file);
}

// gcc's preprocessor reads the source into one buffer, and then goes through it line by line. So the buffer is placed
// where the tail starts on a new page, and the tail's pages are inaccessible until the tool touches them.
// cudac has brought the text to a fixed size with blank lines at its end.

int whole_file = -1;
bool was_whole_opened = false;
char* tail = nullptr;
size_t tail_size = 0;

/// Leaves the heap so that glibc's malloc will put a buffer of this size in that place. `read_whole` checks it.
void place_next_buffer(size_t size) {
    constexpr size_t chunk_header = 8;
    constexpr size_t small_block = 64U << 10U;
    static void* volatile kept[4];
    const size_t page = getpagesize();
    // After this, a block of that size comes from the heap, and gets no mapping of its own.
    kept[0] = malloc(2 * size);
    free(kept[0]);
    kept[0] = malloc(small_block);
    kept[1] = malloc(small_block);
    kept[2] = malloc(size + 4 * page);
    kept[3] = malloc(size);
    // Small blocks that the tool asks for meanwhile come from this gap.
    free(kept[0]);
    const size_t before = page + -(reinterpret_cast<size_t>(kept[2]) + run.cut) % page;
    kept[2] = realloc(kept[2], before - chunk_header);
}

void on_tail_touched(const char* address) {
    stop_catching_faults();
    mprotect(tail, tail_size, PROT_READ | PROT_WRITE);
    const long cut = run.cut;
    if (address < tail || address >= tail + tail_size || !reach_cut()) return;
    const int file = open_unseen(source_file, O_RDONLY);
    if (pread(file, tail, tail_size, cut) != static_cast<ssize_t>(tail_size)) raise(SIGKILL);
    close(file);
}

}  // namespace

long number_in(const char* variable) {
    const char* text = find_variable(variable);
    long number = 0;
    for (; text != nullptr && *text != '\0'; ++text) number = number * 10 + (*text - '0');
    return number;
}

void tell(Event event, long value) {
    const Message message{event, value};
    send(channel_descriptor, &message, sizeof message, MSG_NOSIGNAL);
}

void start(const char* program, char** argv) {
    const char* wanted = find_variable(program_variable);
    if (wanted == nullptr) return;
    if (wanted[0] == '\0') {
        // The job's own programs must not take these for theirs.
        const char* head = find_variable(into_variable);
        unsetenv(program_variable);
        unsetenv(into_variable);
        return run_in_background(head);
    }
    if (strcmp(wanted, program) != 0) return;
    const char* alias = find_variable(alias_variable);
    for (; *argv != nullptr; ++argv) {
        // gcc's driver would look for a file of that name, so it is not told.
        if (alias != nullptr && strcmp(*argv, find_variable(input_variable)) == 0) *argv = const_cast<char*>(alias);
        constexpr unsigned long fnv_prime = 0x100000001b3;
        for (const char* at = *argv; at == *argv || at[-1] != '\0'; ++at)
            run.command_hash = (run.command_hash ^ static_cast<unsigned char>(*at)) * fnv_prime + 1;
    }
    if (const char* head = find_variable(from_variable)) run_as_proxy(head);
    run.is_active = true;
    run.reads_whole = strcmp(program, "cc1plus") == 0;
    read_cut();
    prologue = number_in(prologue_variable);
    note_inherited_descriptors();
    // The first handler to be registered is the last to run.
    on_exit(
        [](int code, void*) {
            fflush(nullptr);
            report_exit(code);
        },
        nullptr);
}

bool reach_cut() {
    const int saved = errno;
    char is_wanted = 0;
    if (remember_own_descriptors()) {
        tell(Event::at_cut, getpid());
        while (recv(channel_descriptor, &is_wanted, 1, 0) < 0 && errno == EINTR) continue;
    }
    const bool is_copy = is_wanted != 0 && leave_waiting_compiler(find_variable(into_variable));
    if (is_copy) read_cut();
    errno = saved;
    return is_copy;
}

FILE* open_stream(const char* path) {
    if (!run.is_active || run.reads_whole || stream_count == sizeof streams / sizeof *streams || !is_input(path))
        return nullptr;
    auto& stream = streams[stream_count++] = {open_unseen(path, O_RDONLY), 0};
    return fopencookie(&stream, "r", {read_stream, nullptr, seek_stream, close_stream});
}

int open_whole(const char* path) {
    if (!run.reads_whole || was_whole_opened || !is_input(path)) return -1;
    was_whole_opened = true;
    if (run.cut < 0) {
        tell(Event::opened_copy);
        return open_unseen(source_file, O_RDONLY);
    }
    whole_file = open_unseen(source_file, O_RDONLY);
    struct stat source {};
    if (tracing::status_at(whole_file, "", source)) place_next_buffer(source.st_size);
    return whole_file;
}

bool is_whole_input(int descriptor) { return whole_file >= 0 && descriptor == whole_file; }

ssize_t read_whole(int descriptor, char* buffer, size_t size) {
    whole_file = -1;
    const size_t page = getpagesize();
    const auto cut = static_cast<size_t>(run.cut);
    const ssize_t got = read(descriptor, buffer, size);
    tail = buffer + cut;
    if (got != static_cast<ssize_t>(size) || size < cut + 2 * page || reinterpret_cast<size_t>(tail) % page != 0)
        return got;
    // The tool looks at the last byte at once.
    tail_size = (size - cut - 1) / page * page;
    catch_faults(on_tail_touched);
    mprotect(tail, tail_size, PROT_NONE);
    return got;
}

}  // namespace cudac::os::resume
// NOLINTEND(modernize-avoid-c-arrays)
