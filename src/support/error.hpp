// The one style of error. Its message names the path, key or flag concerned.
#pragma once

#include <stdexcept>
#include <string>

namespace cudac {

enum class ExitCode { ok = 0, failed = 1, usage = 2, no_nvcc = 127 };

class Error : public std::runtime_error {
  public:
    Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
    [[nodiscard]] ExitCode code() const { return code_; }

  private:
    ExitCode code_;
};

struct UsageError : Error {
    explicit UsageError(const std::string& message) : Error(ExitCode::usage, message) {}
};

struct Failure : Error {
    explicit Failure(const std::string& message) : Error(ExitCode::failed, message) {}
};

/// cudac cannot be sure of nvcc's result, so the call goes to nvcc whole.
struct NotUnderstood : Error {
    explicit NotUnderstood(const std::string& message) : Error(ExitCode::failed, message) {}
};

/// A signal arrived. Unwinding cleans up, and main raises it again.
struct Interrupted {};

}  // namespace cudac
