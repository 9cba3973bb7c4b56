#include "cache/header_copies.hpp"

#include <span>

#include "os/folder_aliases.hpp"
#include "os/io.hpp"

namespace cudac::cache {
namespace {

bool may_be_once_only(std::string_view text) {
    return !text.starts_with("\177ELF") && contains_any(text, {"once", "import"});
}

/// Without `//` comments, indentation and blank lines.
Words lines_of(std::string_view text) {
    Words lines;
    for (const auto& line : split(text, "\r\n")) {
        const auto code = trim(std::string_view(line).substr(0, line.find("//")));
        if (!code.empty()) lines.emplace_back(code);
    }
    return lines;
}

bool only_declares(std::string code) {
    for (const std::string_view spaced : {" { ", " } ", " ; ", " = "}) code = replace_all(code, trim(spaced), spaced);
    const auto tokens = split(code);
    std::span rest(tokens);
    const auto take = [&](Names form) {
        const auto matches = [](std::string_view wanted, const std::string& token) {
            return wanted == "NAME" ? std::ranges::all_of(token, is_word_character) : wanted == token;
        };
        const bool fits = rest.size() >= form.size() && std::equal(form.begin(), form.end(), rest.begin(), matches);
        if (fits) rest = rest.subspan(form.size());
        return fits;
    };
    int depth = 0;
    while (!rest.empty()) {
        if (take({"namespace", "NAME", "{"}))
            ++depth;
        else if (depth > 0 && take({"}"}))
            --depth;
        else if (!take({"struct", "NAME", ";"}) && !take({"class", "NAME", ";"}) &&
                 !take({"using", "NAME", "=", "NAME", ";"}))
            return false;
    }
    return depth == 0;
}

/// Leaves out an `#if` around all the lines, if its other branch is an `#error`.
std::span<const std::string> without_refusal(std::span<const std::string> lines) {
    const auto size = lines.size();
    const bool is_enclosed = size > 4 && lines[0].starts_with("#if ") && lines[size - 3] == "#else" &&
                             lines[size - 2].starts_with("#error ") && lines[size - 1] == "#endif";
    return is_enclosed ? lines.subspan(1, size - 4) : lines;
}

std::string_view after_leading_comments(std::string_view text) {
    for (text = trim(text); starts_with_any(text, {"//", "/*"}); text = trim(text)) {
        const std::string_view closer = text[1] == '/' ? "\n" : "*/";
        const auto end = text.find(closer, 2);
        if (end == std::string_view::npos || trim(text.substr(0, end)).ends_with('\\')) return "";
        text.remove_prefix(end + closer.size());
    }
    return text;
}

bool is_dated_by_chance(const std::string& path, const os::Stamp& stamp) {
    // An archive's dates, which are older than the unpacked files, are the same each time.
    constexpr std::int64_t ten_minutes_ns = 600'000'000'000;
    return os::on_disk(path) != path && std::abs(stamp.changed_ns - stamp.modified_ns) < ten_minutes_ns;
}

bool are_dated_by_chance(const Words& paths, const std::vector<os::Stamp>& stamps) {
    return std::ranges::equal(paths, stamps, is_dated_by_chance);
}

bool adds_nothing_when_read_again(std::string_view text, const Dependencies& dependencies) {
    const auto is_guarded = [&](const std::string& name) {
        bool is_found = false;
        for (const auto& [path, file] : dependencies.files) {
            if (!path.ends_with('/' + name)) continue;
            if (!has_include_guard(os::MappedFile(path).bytes())) return false;
            is_found = true;
        }
        return is_found;
    };
    const auto includes = includes_if_only_declaring(text);
    return includes && std::ranges::all_of(*includes, is_guarded);
}

/// For each copy, the position of the first with the same inode, and of the first with the same second.
std::vector<std::size_t> grouping_of(const std::vector<os::Stamp>& stamps, bool ignores_dates) {
    const auto second_of = [](const os::Stamp& stamp) {
        return std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(stamp.modified_ns));
    };
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> inodes;
    std::map<std::chrono::seconds, std::size_t> seconds;
    std::vector<std::size_t> grouping;
    for (std::size_t index = 0; index < stamps.size(); ++index) {
        const auto& stamp = stamps[index];
        grouping.push_back(inodes.try_emplace({stamp.device, stamp.inode}, index).first->second);
        if (!ignores_dates) grouping.push_back(seconds.try_emplace(second_of(stamp), index).first->second);
    }
    return grouping;
}

}  // namespace

bool has_include_guard(std::string_view header) {
    const auto all = lines_of(after_leading_comments(header));
    const auto lines = without_refusal(all);
    if (!lines.empty() && lines[0] == "#pragma once") return true;
    if (lines.size() < 3 || !lines[0].starts_with("#ifndef ")) return false;
    const auto definition = split(lines[1]);
    if (definition.size() < 2 || definition[0] != "#define" || definition[1] != split(lines[0])[1]) return false;
    int depth = 0;
    const auto ends_guard = [&](const std::string& line) {
        const auto name = line.starts_with('#') ? trim(std::string_view(line).substr(1)) : "";
        depth += name.starts_with("if") ? 1 : name.starts_with("endif") ? -1 : 0;
        return depth == 0 || (depth == 1 && name.starts_with("el"));
    };
    return std::ranges::find_if(lines, ends_guard) == lines.end() - 1;
}

std::optional<Words> includes_if_only_declaring(std::string_view header) {
    if (contains_any(header, {"\\", "??", "/*"})) return std::nullopt;
    const auto all = lines_of(header);
    const auto lines = without_refusal(all);
    if (lines.empty() || lines[0] != "#pragma once") return std::nullopt;
    Words includes;
    std::string code;
    for (const auto& line : lines.subspan(1)) {
        if (code.empty() && line.starts_with("#include <") && line.find('>') + 1 == line.size() &&
            !contains(line, ".."))
            includes.emplace_back(between(line, "<", ">"));
        else
            code += line + '\n';
    }
    return only_declares(code) ? std::optional(includes) : std::nullopt;
}

void add_header_copies(Dependencies& dependencies, const std::map<std::string, os::Stamp>& opened) {
    std::map<decltype(Digest::bytes), Words> by_text;
    for (const auto& [path, file] : dependencies.files) {
        if (file.digest) by_text[file.digest->bytes].push_back(path);
    }
    for (const auto& [digest, paths] : by_text) {
        if (paths.size() < 2) continue;
        const os::MappedFile text(paths[0]);
        if (!may_be_once_only(text.bytes())) continue;
        std::vector<os::Stamp> stamps;
        for (const auto& path : paths) stamps.push_back(opened.at(path));
        const bool ignores_dates =
            are_dated_by_chance(paths, stamps) && adds_nothing_when_read_again(text.bytes(), dependencies);
        dependencies.copies[paths] = {grouping_of(stamps, ignores_dates), ignores_dates};
    }
}

std::string find_regrouped_copies(const Dependencies& dependencies) {
    for (const auto& [paths, copies] : dependencies.copies) {
        std::vector<os::Stamp> stamps;
        for (const auto& path : paths) stamps.push_back(os::status(path).stamp);
        const bool ignores_dates = copies.ignores_dates && are_dated_by_chance(paths, stamps);
        if (!paths.empty() && grouping_of(stamps, ignores_dates) != copies.grouping) return paths[0];
    }
    return "";
}

}  // namespace cudac::cache
