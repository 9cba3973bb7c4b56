// Turns the trace of a run into facts, and later tells whether facts still hold.
#pragma once

#include <mutex>

#include "cache/facts.hpp"
#include "cache/store.hpp"
#include "os/trace.hpp"

namespace cudac::cache {

/// A result cannot be reused; the message says why.
struct Uncacheable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What some tools put in their output that most do not, although all look at it.
struct Sensitivity {
    bool preprocesses = false;  ///< The date, and where the links on an include path lead.
    bool to_file_dates = false;
};

class Witness {
  public:
    Witness(Store& store, const os::Environment& environment) : store_(store), environment_(environment) {}

    /// `is_private` is true of the build's own files. Throws Uncacheable if the trace has a gap, if a file was
    /// written elsewhere, or if one that was read has changed since.
    Facts observe(const os::Trace& trace, const std::string& search_path, Sensitivity sensitivity,
                  const std::function<bool(const std::string&)>& is_private);

    struct Verdict {
        std::string change;  ///< Empty if all hold.
        bool restamped = false;
    };
    /// Brings the stamps of unchanged files up to date. An empty `search_path` is the one they were observed with.
    Verdict check(Facts& facts, const std::string& search_path);

    /// Nothing if the file cannot be read.
    std::optional<Digest> digest_now(const std::string& path) { return digest_at(path, os::status(path).stamp); }

    [[nodiscard]] std::optional<Digest> value_of(const std::string& variable) const;

  private:
    std::optional<Digest> digest_at(const std::string& path, const os::Stamp& stamp);
    void observe_program(Facts& facts, const std::string& program, const os::Trace& trace,
                         const std::string& search_path);
    void observe_file(Facts& facts, const std::string& path, const os::Stamp& opened, std::int64_t started_ns);
    void observe_variable(Facts& facts, const std::string& name) const;
    void observe_script(Facts& facts, const std::string& path) const;
    std::string check_file(const std::string& path, FileFact& fact, Verdict& verdict);

    Store& store_;
    const os::Environment& environment_;
    std::mutex small_mutex_;
    std::mutex large_mutex_;
    std::map<std::string, FileFact> known_;
};

}  // namespace cudac::cache
