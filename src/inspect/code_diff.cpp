#include "inspect/code_diff.hpp"

#include <fmt/format.h>

#include "os/io.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "os/scratch.hpp"
#include "support/error.hpp"

namespace cudac::inspect {
namespace {

/// Without its number: %rd for %rd12, UR for UR4. Empty if the word is no numbered register or label.
std::string_view family_of(std::string_view word) {
    if (starts_with_any(word, {"$L__", ".L_x_"})) return "$L";
    const auto family = word.substr(0, word.find_last_not_of("0123456789") + 1);
    const bool is_numbered = is_one_of(family, {"%r", "%rd", "%rs", "%rq", "%f", "%fd", "%h", "%hh", "%p", "R", "UR",
                                                "P", "UP", "B", "__local_depot"});
    return is_numbered && family.size() < word.size() ? family : "";
}

struct Instruction {
    explicit Instruction(std::string_view line) {
        const auto is_in_word = [](char c) { return is_word_character(c) || c == '%' || c == '$'; };
        const auto guard_end = line.starts_with('@') ? line.find(' ') : 0;
        const auto opcode_end = std::min(line.find(' ', guard_end + 1), line.size());
        opcode = trim(line.substr(std::min(guard_end, line.size()), opcode_end - guard_end));
        std::size_t operand = 0;
        int brackets = 0;
        for (std::size_t at = 0; at < line.size();) {
            auto end = at + 1;
            while ((is_in_word(line[at]) || line.substr(at).starts_with(".L_x_")) && end < line.size() &&
                   is_in_word(line[end]))
                ++end;
            const auto word = line.substr(at, end - at);
            const auto family = family_of(word);
            shape += family.empty() ? word : family;
            brackets += word == "[" ? 1 : word == "]" ? -1 : 0;
            is_in_list_ = word == "{" || (is_in_list_ && word != "}");
            if (word == "," && brackets == 0 && !is_in_list_) ++operand;
            if (!family.empty())
                (at > opcode_end && brackets == 0 && is_result(operand, family) ? written : read).emplace_back(word);
            at = end;
        }
    }

    std::string opcode;
    std::string shape;  ///< With families in the place of registers and labels.
    Words read;
    Words written;

  private:
    [[nodiscard]] bool is_result(std::size_t operand, std::string_view family) const {
        if (family == "$L" ||
            starts_with_any(opcode, {"BRA", "BSYNC", "RET", "CALL", "BAR", "bar", "WARPSYNC", "ST", "RED"}))
            return false;
        // SASS gives a carry after its result, and a shuffle's result after its predicate.
        return operand == 0 || (operand == 1 && (family.ends_with('P') || starts_with_any(opcode, {"SHFL", "ATOM"})));
    }

    bool is_in_list_ = false;
};

/// Which register or label of the new code each one of the old has become.
class Renaming {
  public:
    /// For two lines of one shape. False if they read different values.
    bool follow(const Instruction& before, const Instruction& after) {
        bool agrees = true;
        for (std::size_t i = 0; i < before.read.size(); ++i) {
            // One that a changed line has written is free to pair up anew.
            const auto known = forward_.find(before.read[i]);
            if (known != forward_.end() ? known->second != after.read[i] : backward_.contains(after.read[i]))
                agrees = false;
            else
                pair_up(before.read[i], after.read[i]);
        }
        forget(before, true);
        forget(after, false);
        for (std::size_t i = 0; i < before.written.size(); ++i) pair_up(before.written[i], after.written[i]);
        return agrees;
    }

    void forget(const Instruction& instruction, bool is_old) {
        // In SASS, a wide result goes on in the following registers.
        const auto& opcode = instruction.opcode;
        const auto width = contains_any(opcode, {".128", "MMA", "LDSM"})                          ? 4
                           : contains_any(opcode, {"64", "WIDE", "CS2R", "DADD", "DMUL", "DFMA"}) ? 2
                                                                                                  : 1;
        for (const auto& name : instruction.written) {
            const auto family = family_of(name);
            for (int next = 0; next < (family.ends_with('R') ? width : 1); ++next)
                unpair(fmt::format("{}{}", family, leading_number(name.substr(family.size())) + next), is_old);
        }
    }

  private:
    void pair_up(const std::string& before, const std::string& after) {
        forward_[before] = after;
        backward_[after] = before;
    }

    void unpair(const std::string& name, bool is_old) {
        if (const auto partner = (is_old ? forward_ : backward_).extract(name))
            (is_old ? backward_ : forward_).erase(partner.mapped());
    }

    std::map<std::string, std::string> forward_;
    std::map<std::string, std::string> backward_;
};

/// One character for each line: `=` if it is in both, `-` if only in the old and `+` if only in the new.
std::string align(const std::vector<Instruction>& before, const std::vector<Instruction>& after,
                  const os::Environment& environment) {
    const os::TemporaryDirectory scratch(environment.temporary_directory());
    Words command{"diff", "--text", "--unchanged-line-format==", "--old-line-format=-", "--new-line-format=+"};
    for (const auto* instructions : {&before, &after}) {
        std::string shapes;
        for (const auto& each : *instructions) shapes.append(each.shape) += '\n';
        command.push_back(path::join(scratch.path(), instructions == &before ? "old" : "new"));
        os::write_file(command.back(), shapes);
    }
    const auto exit = os::run({command, environment});
    const auto count_without = [&](char mark) {
        return exit.out.size() - static_cast<std::size_t>(std::ranges::count(exit.out, mark));
    };
    if (exit.code > 1 || count_without('+') != before.size() || count_without('-') != after.size())
        throw Failure(fmt::format("comparing code needs GNU diff: {}", trim(exit.err)));
    return exit.out;
}

struct DiffLine {
    std::string text;  ///< With its mark.
    std::size_t old_line;
    std::size_t new_line;
};

std::string in_hunks(const std::vector<DiffLine>& lines) {
    constexpr std::size_t context = 3;
    std::vector<bool> is_shown(lines.size() + 1);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        for (auto near = i - std::min(i, context);
             lines[i].text[0] != ' ' && near < std::min(i + context + 1, lines.size()); ++near)
            is_shown[near] = true;
    }
    std::string text;
    for (std::size_t start = 0, end = 0; start < lines.size(); start = end + 1) {
        std::string hunk;
        std::size_t removed = 0;
        std::size_t added = 0;
        for (end = start; is_shown[end]; ++end) {
            hunk.append(lines[end].text) += '\n';
            removed += lines[end].text[0] == '-' ? 1 : 0;
            added += lines[end].text[0] == '+' ? 1 : 0;
        }
        if (end > start)
            text += fmt::format("@@ -{},{} +{},{} @@\n{}", lines[start].old_line + 1, end - start - added,
                                lines[start].new_line + 1, end - start - removed, hunk);
    }
    return text;
}

}  // namespace

Words instructions_in(std::string_view listing, const std::string& symbol) {
    Words instructions;
    while (!listing.empty()) {
        auto line = take_line(listing);
        line = trim(line.substr(0, line.find("//")));
        if (line.starts_with("/*")) line = trim(line.substr(std::min(line.find("*/") + 2, line.size())));
        const bool is_label = line.ends_with(':');
        if (line.empty() || (!is_label && contains(".{})", line[0])) || line.starts_with("NOP")) continue;
        // Parameters are named after the kernel's symbol, which may hold the module id.
        instructions.push_back(join(split(replace_all(replace_all(line, symbol, ""), ".reuse", "")), " "));
    }
    return instructions;
}

std::map<std::string, std::size_t> count_by_kind(const Words& instructions) {
    std::map<std::string, std::size_t> counts;
    for (const auto& line : instructions) {
        const auto parts = split(Instruction(line).opcode, ".;");
        // PTX spreads a call's arguments over several lines.
        if (line.ends_with(':') || parts.empty() || !is_word_character(parts[0][0]) || parts[0][0] == '_' ||
            starts_with_any(line, {"param", "retval"}))
            continue;
        ++counts[parts.size() > 1 && is_one_of(parts[0], {"ld", "st", "atom", "red"}) ? parts[0] + '.' + parts[1]
                                                                                      : parts[0]];
    }
    return counts;
}

std::string diff_of(const Words& before, const Words& after, const os::Environment& environment) {
    const std::vector<Instruction> olds(before.begin(), before.end());
    const std::vector<Instruction> news(after.begin(), after.end());
    Renaming renaming;
    std::vector<DiffLine> lines;
    std::size_t from = 0;
    std::size_t to = 0;
    for (const char mark : align(olds, news, environment)) {
        if (mark == '=' && renaming.follow(olds[from], news[to])) {
            lines.push_back({' ' + after[to], from, to});
        } else {
            if (mark != '+') lines.push_back({'-' + before[from], from, to});
            if (mark != '-') lines.push_back({'+' + after[to], from, to});
            if (mark != '=') renaming.forget(mark == '-' ? olds[from] : news[to], mark == '-');
        }
        from += mark == '+' ? 0 : 1;
        to += mark == '-' ? 0 : 1;
    }
    return in_hunks(lines);
}

}  // namespace cudac::inspect
