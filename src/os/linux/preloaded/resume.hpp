// Where the tracer hands over to resuming, which is in snapshot/linux/preloaded.
// Each function does nothing in a program that is not to be resumed.
#pragma once

#include <sys/types.h>

#include <climits>
#include <cstdio>

namespace cudac::os::resume {

/// Starts a tool that may come to wait once more, in a way that leaves its file free. See loader.cpp.
/// `path` is what /proc/self/exe names. In the second start it is corrected, as is argv[0].
void start_through_loader(char (&path)[PATH_MAX], char** argv);  // NOLINT(modernize-avoid-c-arrays)
/// What /proc/self/exe would name without that; null unless the tool was started so.
const char* real_program();
bool has_program_changed();
void start(const char* program, char** argv);
/// Null unless this is the input of a tool that reads it line by line.
FILE* open_stream(const char* path);
/// -1 unless this is the input of a preprocessor, which reads it whole.
int open_whole(const char* path);
bool is_whole_input(int descriptor);
ssize_t read_whole(int descriptor, char* buffer, size_t size);
void report_exit(int code);

/// A copy would otherwise take a fault for each small page of the head that it writes.
void copy_head_into_huge_pages();

}  // namespace cudac::os::resume
