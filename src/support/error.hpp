// The one style of error. Its message names the path, key or flag concerned.
#pragma once

#include <cstdint>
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

/// Why a call is handed to plain nvcc. `cudac cache stats` counts calls by these.
enum class FallbackReason : std::uint8_t {
    query,
    preprocessing_only,
    wants_own_files,
    reads_stream,
    options_past_limit,
    writes_other_files,  ///< nvcc must then be given the outputs' real names.
    not_understood,
    not_nvcc,
    wrapper,
    own_trouble,
    differs_from_nvcc,
};

/// cudac cannot be sure of making nvcc's result, so the call goes to plain nvcc.
class NeedsFallback : public Error {
  public:
    NeedsFallback(FallbackReason reason, const std::string& detail)
        : Error(ExitCode::failed, detail), reason_(reason) {}
    [[nodiscard]] FallbackReason reason() const { return reason_; }

  private:
    FallbackReason reason_;
};

struct NotUnderstood : NeedsFallback {
    explicit NotUnderstood(const std::string& detail) : NeedsFallback(FallbackReason::not_understood, detail) {}
};

/// A signal arrived. Unwinding cleans up, and main raises the signal again.
struct Interrupted {};

}  // namespace cudac
