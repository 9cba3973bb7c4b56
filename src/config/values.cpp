#include <charconv>

#include "config/ini.hpp"
#include "config/keys.hpp"
#include "flags/groups.hpp"
#include "os/path.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cudac::config {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view allowed) {
    throw UsageError(fmt::format("{} is not allowed; write {}", quoted_text(text), allowed));
}

bool read_boolean(std::string_view text) {
    if (is_one_of(lower(text), {"true", "1", "yes", "on"})) return true;
    if (is_one_of(lower(text), {"false", "0", "no", "off"})) return false;
    refuse(text, "true or false (or yes, no, on, off, 1, 0)");
}

std::uint64_t read_whole_number(std::string_view text, std::uint64_t least) {
    constexpr std::uint64_t most = 1'000'000'000;
    const auto number = to_number(text.substr(text.starts_with('+') ? 1 : 0));
    if (!number || *number < least || *number > most)
        refuse(text, fmt::format("a whole number from {} to {}", least, most));
    return *number;
}

std::uint64_t read_size(std::string_view text) {
    constexpr double most = 1e18;
    const auto digits = std::string(text.substr(0, text.find_first_not_of("0123456789.")));
    const auto unit = lower(trim(text.substr(digits.size())));
    char* end = nullptr;
    double bytes = std::strtod(digits.c_str(), &end);
    const auto power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
    const bool known_unit = power == 0
                                ? unit.size() <= 1
                                : power != std::string_view::npos && is_one_of(unit.substr(1), {"", "b", "i", "ib"});
    for (std::size_t i = 0; known_unit && i < power; ++i) bytes *= 1024;
    if (digits.empty() || *end != '\0' || !known_unit || bytes > most) refuse(text, "a size such as 500M or 1.5G");
    return static_cast<std::uint64_t>(bytes);
}

double read_share(std::string_view text) {
    double share = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), share);
    if (error != std::errc() || end != text.data() + text.size() || !(share >= 0 && share <= 1))
        refuse(text, "a number from 0 to 1, such as 0.05");
    return share;
}

std::string read_device(std::string_view text, bool optional) {
    auto name = lower(text);
    if (name == (optional ? "" : "cpu")) return name;
    for (const std::string_view prefix : {"gpu", "cuda"}) {
        if (name == prefix || (name.starts_with(prefix) && to_number(name.substr(prefix.size())))) return name;
    }
    refuse(text, fmt::format("{}, gpu, gpuN, cuda or cudaN", optional ? "nothing" : "cpu"));
}

std::string read_flags(std::string_view text) {
    text = unquoted(trim(text));
    const auto words = flags::cut_setting(text);
    for (const auto& word : flags::sort_flags(words).stray) flags::refuse_stray_word(word);
    return has_any_of(text, "\"'") ? std::string(text) : join(words, " ");
}

std::string read_url(std::string_view text) {
    // The text is not repeated: it may hold a password.
    if (!text.empty() && !starts_with_any(text, {"http://", "https://", "s3://", "redis://", "rediss://",
                                                 "bazel+http://", "bazel+https://", "file://"})) {
        throw UsageError(
            "the address must start with http://, https://, s3://, redis://, rediss://, bazel+http://, bazel+https:// "
            "or file://");
    }
    if (const auto rest = text.substr(std::min(text.find("//") + 2, text.size()));
        contains(rest.substr(0, rest.find('/')), '@')) {
        throw UsageError(
            "the address must hold no user or password; put them in CUDAC_REMOTE_USER and CUDAC_REMOTE_TOKEN");
    }
    return std::string(text);
}

}  // namespace

bool is_path(const Key& key, std::string_view text) {
    if (key.name == "cache.base_dir" && text == "auto") return false;
    return key.type == Type::path && !is_one_of(text, {"", "AUTO"}) &&
           (key.name != "nvcc.compiler_bindir" || path::has_directory(text));
}

Value read_value(Type type, std::string_view text, const std::string& home) {
    if (type != Type::flags && contains(text, '\n')) refuse(text, "one line; an indented line continues the one above");
    switch (type) {
        case Type::boolean: return read_boolean(text);
        case Type::count: return read_whole_number(text, 0);
        case Type::positive: return read_whole_number(text, 1);
        case Type::size: return read_size(text);
        case Type::share: return read_share(text);
        case Type::path: return path::with_home(text, home);
        case Type::flags: return read_flags(text);
        case Type::device: return read_device(text, false);
        case Type::optional_device: return read_device(text, true);
        case Type::url: return read_url(text);
        case Type::cudafe:
            if (!is_one_of(lower(text), {"always", "heuristic"})) refuse(text, "always or heuristic");
            return lower(text);
        case Type::when:
            if (!is_one_of(lower(text), {"auto", "always", "never"})) refuse(text, "auto, always or never");
            return lower(text);
        case Type::text: break;
    }
    return std::string(text);
}

std::string to_text(const Value& value) {
    return std::visit([](const auto& each) { return fmt::to_string(each); }, value);
}

}  // namespace cudac::config
