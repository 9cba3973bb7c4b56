#include "modes/ptx_join.hpp"

#include <map>

#include "modes/kernel_bodies.hpp"
#include "modes/ptx_module.hpp"
#include "os/hasher.hpp"
#include "support/error.hpp"

namespace cudac::modes {
namespace {

using Items = std::vector<PtxItem>;
using TextByName = std::map<std::string, std::string, std::less<>>;
using NameSet = std::set<std::string, std::less<>>;

std::string renamed_by(std::string_view text, const TextByName& names) {
    return renamed(text, [&](std::string_view name) {
        const auto found = names.find(name);
        return found == names.end() ? "" : found->second;
    });
}

NameSet names_among(std::string_view text, const NameSet& names) {
    NameSet found;
    for_each_name(text, [&](std::string_view name) {
        if (names.contains(name)) found.emplace(name);
    });
    return found;
}

/// A function's text without its line table, its comments and the numbers that count the functions before it.
std::string essence_of(std::string_view function) {
    std::string code;
    while (!function.empty()) {
        const auto line = take_line(function);
        if (!trim(line).starts_with(".loc\t")) (code += trim(line.substr(0, line.find("//")))) += '\n';
    }
    std::map<std::string_view, std::size_t> numbers;
    return renamed(code, [&](std::string_view name) {
        const bool is_local = starts_with_any(name, {"$L__", "__local_depot", "prototype_"});
        return is_local ? fmt::format("${}", numbers.emplace(name, numbers.size()).first->second) : "";
    });
}

/// In `.loc FILE LINE COLUMN, function_name LABEL, inlined_at FILE LINE COLUMN`.
std::string with_file_numbers(std::string_view code, const TextByName& numbers) {
    std::string text;
    while (!code.empty()) {
        std::string line(take_line(code));
        for (const std::string_view before : {".loc\t", "inlined_at "}) {
            const auto at = line.find(before);
            if (at == std::string::npos || !trim(line).starts_with(".loc\t")) continue;
            const auto old = fmt::to_string(leading_number(std::string_view(line).substr(at + before.size())));
            line.replace(at + before.size(), old.size(), numbers.at(old));
        }
        (text += line) += '\n';
    }
    return text;
}

class Joiner {
  public:
    void add(Items items) {
        ++part_;
        renumber_files(items);
        auto names = name_constants(items);
        for (auto& item : items) item.text = renamed_by(item.text, names);
        names = name_own_functions(items);
        for (auto& item : items) {
            if (!names.empty()) item.text = renamed_by(item.text, names);
            if (const auto found = names.find(item.name); found != names.end()) item.name = found->second;
            keep(std::move(item));
        }
    }

    [[nodiscard]] std::string text() const {
        const NameSet kernels(kernel_order_.begin(), kernel_order_.end());
        if (const auto used = names_among(definitions_, kernels); !used.empty())
            throw NotUnderstood("device code takes the address of the kernel " + quoted_text(*used.begin()));
        auto text = definitions_;
        for (const auto& name : kernel_order_) {
            if (names_among(kernels_.at(name), kernels).size() > 1)
                throw NotUnderstood(quoted_text(name) + " takes the address of another kernel");
            (text += kernels_.at(name)) += '\n';
        }
        for (const auto& [file, number] : files_) text += fmt::format("\t.file\t{} {}\n", number, file);
        return text + (strings_.empty() ? "" : fmt::format("\t.section\t.debug_str\n\t{{{}}}\n", strings_));
    }

  private:
    void renumber_files(Items& items) {
        TextByName numbers;
        for (const auto& item : items) {
            if (item.kind == PtxItem::Kind::file)
                numbers[item.name] = files_.emplace(item.text, fmt::to_string(files_.size() + 1)).first->second;
        }
        for (auto& item : items) {
            if (!numbers.empty() && (item.kind == PtxItem::Kind::function || item.kind == PtxItem::Kind::kernel))
                item.text = with_file_numbers(item.text, numbers);
        }
    }

    TextByName name_constants(Items& items) const {
        TextByName names;
        for (auto& item : items) {
            if (item.kind == PtxItem::Kind::strings)
                for_each_name(item.text, [&](auto label) { names.emplace(label, fmt::format("{}${}", label, part_)); });
            if (item.kind != PtxItem::Kind::variable || !starts_with_any(item.name, {"$str", "__unnamed_"})) continue;
            auto& name = names[item.name] = "$constant";
            item.name = name += os::digest_of(renamed_by(item.text, names)).hex().substr(0, 32);
        }
        return names;
    }

    /// New names for the functions that differ from those of an earlier part, and for their callers.
    [[nodiscard]] TextByName name_own_functions(const Items& items) const {
        NameSet own;
        for (bool has_grown = true; std::exchange(has_grown, false);) {
            for (const auto& item : items) {
                const auto kept = functions_.find(item.name);
                if (item.kind != PtxItem::Kind::function || kept == functions_.end() || own.contains(item.name))
                    continue;
                if (kept->second != essence_of(item.text) || !names_among(item.text, own).empty())
                    has_grown = own.insert(item.name).second;
            }
        }
        TextByName names;
        for (const auto& name : own) names[name] = fmt::format("{}$part{}", name, part_);
        for (const auto& item : items) {
            for (std::string_view rest = item.text; !own.empty() && !rest.empty();) {
                const auto line = trim(take_line(rest));
                // cicc gives the target of a call a line to itself.
                for (const auto& name : names_among(line, own)) {
                    if (line != name && line != name + ',' && !line.starts_with(".func"))
                        throw NotUnderstood(fmt::format(
                            "the function {} differs between parts, and its address is used", quoted_text(name)));
                }
            }
        }
        return names;
    }

    void keep(PtxItem item) {
        using enum PtxItem::Kind;
        bool is_new = false;
        switch (item.kind) {
            case header: is_new = part_ == 1; break;
            case prototype: is_new = !functions_.contains(item.name) && prototypes_.insert(item.name).second; break;
            case function: is_new = functions_.emplace(item.name, essence_of(item.text)).second; break;
            case variable:
                is_new = variables_.emplace(item.name, item.text).second;
                if (variables_[item.name] != item.text)
                    throw NotUnderstood(fmt::format("the variable {} differs between parts", quoted_text(item.name)));
                break;
            case kernel:
                if (!kernels_.contains(item.name)) kernel_order_.push_back(item.name);
                if (auto& kept = kernels_[item.name]; kept.empty() || !contains(item.text, kernel_mark))
                    kept = std::move(item.text);
                break;
            case strings: strings_ += between(item.text, "{", "}"); break;
            case file: break;
        }
        if (is_new) (definitions_ += item.text) += '\n';
    }

    unsigned part_ = 0;
    std::string definitions_;  ///< All but the kernels, each after what it uses.
    TextByName variables_;
    TextByName functions_;  ///< The essence of each.
    NameSet prototypes_;
    TextByName kernels_;
    Words kernel_order_;
    TextByName files_;  ///< The number of each.
    std::string strings_;
};

}  // namespace

std::string join_ptx(const std::vector<std::string_view>& parts) {
    if (parts.size() == 1) return std::string(parts[0]);
    Joiner joiner;
    for (const auto part : parts) joiner.add(read_ptx(part));
    return joiner.text();
}

}  // namespace cudac::modes
