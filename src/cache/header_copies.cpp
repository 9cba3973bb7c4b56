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
    for (const std::string mark : {"{", "}", ";", "="}) code = replace_all(code, mark, ' ' + mark + ' ');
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

bool has_include_guard(std::string_view text) {
    Words directives;
    std::ranges::copy_if(lines_of(text), std::back_inserter(directives),
                         [](const std::string& line) { return line.starts_with('#'); });
    if (has(directives, "#pragma once")) return true;
    if (directives.size() < 3 || !directives[0].starts_with("#ifndef ")) return false;
    const auto definition = split(directives[1]);
    if (definition.size() < 2 || definition[0] != "#define" || definition[1] != split(directives[0])[1]) return false;
    int depth = 0;
    const auto ends_guard = [&](const std::string& line) {
        const auto name = trim(std::string_view(line).substr(1));
        depth += name.starts_with("if") ? 1 : name.starts_with("endif") ? -1 : 0;
        return depth == 0 || (depth == 1 && name.starts_with("el"));
    };
    return std::ranges::find_if(directives, ends_guard) == directives.end() - 1;
}

bool is_temporary(const std::string& path) { return os::on_disk(path) != path; }

bool adds_nothing_when_read_again(std::string_view text, const Dependencies& dependencies) {
    const auto includes = includes_if_only_declaring(text);
    return includes && std::ranges::all_of(dependencies.files, [&](const auto& file) {
               const auto may_lead_there = [&](const std::string& name) { return file.first.ends_with('/' + name); };
               return std::ranges::none_of(*includes, may_lead_there) ||
                      has_include_guard(os::MappedFile(file.first).bytes());
           });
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

std::optional<Words> includes_if_only_declaring(std::string_view header) {
    if (contains_any(header, {"\\", "??", "/*"})) return std::nullopt;
    const auto all = lines_of(header);
    std::span lines(all);
    if (const auto size = lines.size(); size > 4 && lines[0].starts_with("#if ") && lines[size - 3] == "#else" &&
                                        lines[size - 2].starts_with("#error ") && lines[size - 1] == "#endif")
        lines = lines.subspan(1, size - 4);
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
            std::ranges::all_of(paths, is_temporary) && adds_nothing_when_read_again(text.bytes(), dependencies);
        dependencies.copies[paths] = {grouping_of(stamps, ignores_dates), ignores_dates};
    }
}

std::string find_regrouped_copies(const Dependencies& dependencies) {
    for (const auto& [paths, copies] : dependencies.copies) {
        std::vector<os::Stamp> stamps;
        for (const auto& path : paths) stamps.push_back(os::status(path).stamp);
        const bool ignores_dates = copies.ignores_dates && std::ranges::all_of(paths, is_temporary);
        if (!paths.empty() && grouping_of(stamps, ignores_dates) != copies.grouping) return paths[0];
    }
    return "";
}

}  // namespace cudac::cache
