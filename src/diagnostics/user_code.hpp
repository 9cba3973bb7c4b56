// Tells the user's own files from libraries, and finds the user's line behind a message.
#pragma once

#include "diagnostics/headline.hpp"

namespace cudac::diagnostics {

/// A file is the user's if it is in the source's repository, and not in a folder there that is known to hold a library.
/// With no repository, the folder that holds both the source and the working directory takes its place.
class UserCode {
  public:
    /// The source is empty for a stage that has none, such as the link.
    UserCode(const std::string& source, std::string working_directory);

    [[nodiscard]] bool holds(const std::string& file) const;
    /// Sets `user_file` and `user_line`: the message's own place if it is the user's, or else the nearest one in its
    /// backtrace. A message with no place at all gets the source, and no line.
    void locate(Diagnostic& diagnostic) const;

  private:
    std::string source_;
    std::string working_directory_;
    std::string source_directory_;
    std::string root_;
};

/// Whether the message arose in a library, at the request of a line of the user's.
inline bool is_from_library(const Diagnostic& message) {
    return message.user_line > 0 && (message.user_file != message.file || message.user_line != message.line);
}

}  // namespace cudac::diagnostics
