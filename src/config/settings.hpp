// Every setting's typed value, and where it came from.
#pragma once

#include <string>
#include <vector>

#include "config/keys.hpp"
#include "config/layers.hpp"

namespace cudac::config {

struct Setting {
    Value value;
    std::string source;
};

class Settings : public Values {
  public:
    /// Only a key's winning value is checked. Throws UsageError that names its source, the key and what is allowed.
    explicit Settings(const Sources& sources);

    /// By name, for showing a setting to the user. Throws UsageError for an unknown key.
    [[nodiscard]] Setting at(std::string_view key) const;
    /// `jobs` and `resume.max_memory`. Their defaults are read from the machine on each call, and not beforehand, since
    /// a cache hit needs neither.
    [[nodiscard]] unsigned job_limit() const;
    [[nodiscard]] std::uint64_t resume_memory_limit() const;
    /// Those that cache.base_dir stands for, in a call that starts with this source.
    [[nodiscard]] Words base_directories(const std::string& source) const;
    /// "FILE:LINE", a variable, an option, or "default".
    [[nodiscard]] const std::string& source_of(const Field& field) const;
    /// What cache.remote would be without the checkout's cudac.ini.
    [[nodiscard]] const std::string& users_cache_remote() const { return users_cache_remote_; }
    [[nodiscard]] const Words& warnings() const { return warnings_; }

  private:
    using Values::jobs;
    using Values::resume_max_memory;

    [[nodiscard]] RawValue default_of(const Key& key, const Sources& sources) const;

    std::vector<Setting> settings_;  ///< In the order of the key table.
    std::string users_cache_remote_;
    Words warnings_;
};

/// "unknown setting 'x'", with a suggestion if there is one.
std::string describe_unknown_key(std::string_view name);

}  // namespace cudac::config
