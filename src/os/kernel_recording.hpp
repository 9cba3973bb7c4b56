// What cudac and linux/recorder/recorder.cpp tell each other.
#pragma once

namespace cudac::os::recorder_protocol {

/// The file to which the symbols are added, one a line.
constexpr const char* file_variable = "CUDAC_RECORDER_FILE";
constexpr const char* cupti_variable = "CUDAC_RECORDER_CUPTI";
/// The line of a process whose launches cannot be seen.
constexpr const char* failure = "CUPTI refused";

}  // namespace cudac::os::recorder_protocol
