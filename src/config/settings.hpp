// Every setting's typed value, and where it came from.
#pragma once

#include <map>
#include <string>

#include "config/keys.hpp"
#include "config/layers.hpp"

namespace cudac::config {

struct Setting {
    Value value;
    std::string source;
};

class Settings {
  public:
    /// Only a key's winning value is checked. Throws UsageError that names its source, the key and what is allowed.
    explicit Settings(const Sources& sources);

    [[nodiscard]] const Setting& at(std::string_view key) const;
    [[nodiscard]] bool flag(std::string_view key) const { return std::get<bool>(at(key).value); }
    [[nodiscard]] std::uint64_t number(std::string_view key) const { return std::get<std::uint64_t>(at(key).value); }
    [[nodiscard]] const std::string& text(std::string_view key) const { return std::get<std::string>(at(key).value); }
    [[nodiscard]] bool is_default(std::string_view key) const { return at(key).source == "default"; }
    [[nodiscard]] const Words& warnings() const { return warnings_; }

  private:
    [[nodiscard]] RawValue default_of(const Key& key, const Sources& sources) const;

    std::map<std::string, Setting, std::less<>> values_;
    Words warnings_;
};

/// "unknown setting 'x'", with a suggestion if there is one.
std::string describe_unknown_key(std::string_view name);

}  // namespace cudac::config
