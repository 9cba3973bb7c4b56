// What cudac and the interceptor tell each other.
#pragma once

namespace cudac::os::interceptor_protocol {

/// The path of cudac. Where it is empty, cudac itself has taken the interceptor out of LD_PRELOAD.
constexpr const char* program_variable = "CUDAC_EXEC_PROGRAM";
/// The tally: a file to which every process under one `cudac exec` appends lines. Once it is gone, nothing is caught.
constexpr const char* tally_variable = "CUDAC_TALLY_FILE";
/// How the interceptor's file name starts.
constexpr const char* library_prefix = "cudac-interceptor-";

// How the interceptor's lines in the tally start. A program's path or name follows.
constexpr const char* launched = "launched ";  ///< A compiler is being started, or a program that changes its user.
constexpr const char* dropped = "dropped ";    ///< A program is being started without the interceptor.
constexpr const char* renamed = "renamed ";    ///< A compiler was told that it is another program than it is.

}  // namespace cudac::os::interceptor_protocol
