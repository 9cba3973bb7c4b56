// What cudac and the preloaded library tell each other about a compiler that waits after its head.
#pragma once

#include <cstdint>

namespace cudac::snapshot::protocol {

// The variables that describe one run. All but the first may be absent.

/// The name of the program that is to wait or be resumed. If it is empty, the first program runs in the background.
constexpr const char* program_variable = "CUDAC_RESUME_PROGRAM";
constexpr const char* input_variable = "CUDAC_RESUME_INPUT";
/// The name by which the preprocessor is to know its input, if that is not the real one.
constexpr const char* alias_variable = "CUDAC_RESUME_ALIAS";
/// The directory of the head to resume after.
constexpr const char* from_variable = "CUDAC_RESUME_FROM";
/// The directory of the head to make, and its length in bytes.
constexpr const char* into_variable = "CUDAC_RESUME_INTO";
constexpr const char* cut_variable = "CUDAC_RESUME_CUT";
constexpr const char* idle_variable = "CUDAC_RESUME_IDLE";
/// The directories of the control groups that limit the memory, one a line.
constexpr const char* groups_variable = "CUDAC_RESUME_GROUPS";
/// 1 if the build that is under way has no use for what the program in the background makes.
constexpr const char* for_later_variable = "CUDAC_RESUME_FOR_LATER";
/// The real names behind the stand-ins, one a line, and how much of the input it takes for all stand-ins to be stored.
constexpr const char* names_variable = "CUDAC_RESUME_NAMES";
constexpr const char* prologue_variable = "CUDAC_RESUME_PROLOGUE";

/// A stand-in is this, a letter for its number, and filler. It is so long that any copy of it covers a whole page.
constexpr const char* stand_in_start = "cudac_stand_in_";
constexpr char stand_in_filler = 'x';
constexpr long stand_in_size(long page_size) { return 2 * page_size + 256; }

constexpr int channel_descriptor = 195;
/// A directory of the run's own, at the same path in every run.
constexpr int directory_descriptor = 197;
constexpr int scratch_descriptor = 199;

// Files in the run's directory.
constexpr const char* run_directory = "/proc/self/fd/197";
constexpr const char* source_file = "/proc/self/fd/197/source";      ///< What the preprocessor gets for its input.
constexpr const char* messages_file = "/proc/self/fd/197/messages";  ///< What the tool printed in the head.

// Files in a head's directory.
constexpr const char* socket_name = "socket";
constexpr const char* finished_name = "finished";  ///< The program that ran in the background has succeeded.
constexpr const char* failed_name = "failed";

enum class Event : std::uint8_t {
    resumed,      ///< `value` is the process that does the work.
    not_resumed,  ///< The waiting compiler did not answer, and the tool starts from the top.
    at_cut,       ///< `value` is the process. It waits for one byte: 1 to leave a waiting compiler, 0 not to.
    waiting,      ///< A waiting compiler was left.
    opened_copy,  ///< A preprocessor that makes no head was given the copy of its source.
    named,        ///< The stand-ins have been replaced.
    name_used,    ///< The tool used a stand-in, and was ended. `value` is how much input it had read.
    lost,         ///< The resumed compiler was killed or stopped.
};

struct Message {
    Event event;
    std::int64_t value;
};

}  // namespace cudac::snapshot::protocol
