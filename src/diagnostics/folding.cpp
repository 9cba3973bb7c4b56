#include "diagnostics/folding.hpp"

#include <fmt/format.h>

#include <map>

#include "diagnostics/excerpt.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/user_code.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::diagnostics {
namespace {

constexpr std::size_t widest_line = 200;
constexpr std::size_t most_notes = 3;
constexpr std::size_t most_own_notes = 10;

std::string counted(std::size_t count, std::string_view what) {
    return count == 0 ? "" : fmt::format("{} {}{}", count, what, count == 1 ? "" : "s");
}

std::string fitted(std::string_view text) { return abbreviated(with_readable_symbols(text), widest_line); }

/// A message, and the later ones that are folded into it.
using Group = std::pair<const Diagnostic*, std::vector<const Diagnostic*>>;

/// A library's messages join the first from the same line of the user's. Its warnings that no such line caused join the
/// first of their kind.
std::vector<Group> grouped(const std::vector<Diagnostic>& messages) {
    std::vector<Group> groups;
    std::map<std::string, std::size_t> group_of_cause;
    for (const auto& message : messages) {
        const bool is_librarys_own =
            message.severity == "warning" && message.line > 0 && message.user_line == 0 && !message.code.empty();
        const auto cause = is_librarys_own
                               ? message.code
                               : fmt::format("{} {}:{}", message.severity, message.user_file, message.user_line);
        const auto first = group_of_cause.try_emplace(cause, groups.size()).first->second;
        if (first < groups.size() && (is_librarys_own || is_from_library(message)))
            groups[first].second.push_back(&message);
        else
            groups.push_back({&message, {}});
    }
    return groups;
}

class Folding {
  public:
    Folding(const Diagnostic& message, std::vector<const Diagnostic*> followers, unsigned context_lines)
        : message_(message), parts_(take_apart(message)), followers_(std::move(followers)), around_(context_lines) {}

    std::string text() {
        if (parts_.headline.empty() || message_.line == 0) return with_readable_symbols(message_.text);
        if (is_from_library(message_))
            lead_with_users_line();
        else
            lead_with_own_line();
        add_notes();
        add_followers();
        for (const auto& line : parts_.rest) {
            if (!line.starts_with(suppression_remark)) add(line);
        }
        if (!folded_.empty()) add(fmt::format("  folded: {}; --show-noise prints all", join(folded_, ", ")));
        return text_;
    }

  private:
    void add(std::string_view line) { text_.append(line) += '\n'; }

    /// In the form that the message's own tool uses, which editors know.
    [[nodiscard]] std::string place(const std::string& file, unsigned line) const {
        const bool is_front_ends = parts_.headline.starts_with(message_.file + '(');
        return is_front_ends ? fmt::format("{}({})", file, line) : fmt::format("{}:{}", file, line);
    }

    void add_headline(std::string_view place) {
        const auto after_place = parts_.headline.find(": ", message_.file.size());
        add(fmt::format("{}{}", place, fitted(parts_.headline.substr(std::min(after_place, parts_.headline.size())))));
        for (const auto& detail : parts_.details) add("  " + fitted(detail));
    }

    void lead_with_users_line() {
        add_headline(place(message_.user_file, message_.user_line));
        text_ += numbered_excerpt(message_.user_file, message_.user_line, around_);
        const auto entity = parts_.frames.empty() ? "" : parts_.frames[0].entity;
        add(fmt::format("  raised at {}{}", place(path::normal(message_.file), message_.line),
                        entity.empty() ? "" : ", in " + abbreviated(entity, widest_line / 2)));
        text_ += numbered_excerpt(message_.file, message_.line, 0, parts_.quotation);
        const auto own = std::ranges::find_if(parts_.frames, [&](const Frame& frame) {
            return frame.file == message_.user_file && frame.line == message_.user_line;
        });
        add_callers(std::min(own + 1, parts_.frames.end()));
    }

    void lead_with_own_line() {
        for (const auto& line : parts_.frames.empty() ? parts_.introduction : Words()) add(fitted(line));
        add_headline(parts_.headline.substr(0, parts_.headline.find(": ", message_.file.size())));
        const auto excerpt = numbered_excerpt(message_.file, message_.line, around_, parts_.quotation);
        if (!parts_.numbered_excerpt.empty() && (around_ == 0 || excerpt.empty()))
            add(join(parts_.numbered_excerpt, "\n"));
        else if (excerpt.empty() && parts_.quotation)
            add(fmt::format("{}\n{:>{}}", parts_.quotation->text, '^', parts_.quotation->caret + 1));
        else
            text_ += excerpt;
        add_callers(parts_.frames.begin());
    }

    /// Of the steps that led to the line that is shown, the nearest says with which arguments, and the last says where
    /// it all began.
    void add_callers(std::vector<Frame>::iterator first) {
        std::vector<Frame> shown(first, parts_.frames.end());
        if (shown.size() > 2) shown.erase(shown.begin() + 1, shown.end() - 1);
        for (const auto& frame : shown) {
            add(fmt::format("  required from {}{}", place(frame.file, frame.line),
                            frame.entity.empty() ? "" : ", for " + abbreviated(frame.entity, widest_line / 2)));
        }
        const auto shown_above = is_from_library(message_) ? 1 : 0;
        if (parts_.frames.size() > shown.size() + shown_above) folded_.emplace_back("the backtrace");
    }

    /// A few notes tell the cause. A long list is of candidates, and of those only the user's own are likely to be
    /// meant.
    void add_notes() {
        auto shown = parts_.notes;
        if (shown.size() > most_notes) {
            const UserCode user_code(message_.user_file, os::working_directory());
            std::erase_if(shown, [&](const Diagnostic& note) { return !user_code.holds(note.file); });
        }
        if (shown.size() > most_own_notes) shown.resize(most_own_notes);
        for (const auto& note : shown) add(fitted(note.text));
        add_once(folded_, counted(parts_.notes.size() - shown.size(), "note"));
    }

    void add_followers() {
        constexpr std::size_t most_named = 2;
        Words named;
        for (const auto* follower : followers_) {
            if (named.size() < most_named && message_.user_line > 0 && follower->message != message_.message)
                add_once(named, fitted(follower->message));
        }
        for (const auto& each : named) add("  and from the same line: " + each);
        add_once(folded_, counted(followers_.size() - named.size(), "more " + message_.severity));
    }

    const Diagnostic& message_;
    MessageParts parts_;
    std::vector<const Diagnostic*> followers_;
    unsigned around_;
    std::string text_;
    Words folded_;
};

}  // namespace

std::vector<Diagnostic> folded(const std::vector<Diagnostic>& messages) {
    constexpr std::size_t errors_with_context = 3;
    constexpr unsigned context_lines = 2;
    // Past this many, nobody is reading, and looking up each one's source line would take long.
    constexpr std::size_t most_folded = 500;

    auto groups = grouped(messages);
    // Warnings must not push the cause of a failure out of sight.
    if (std::ranges::any_of(messages, [](const auto& message) { return message.severity == "error"; }))
        std::stable_partition(groups.begin(), groups.end(),
                              [](const Group& group) { return group.first->severity != "warning"; });

    std::vector<Diagnostic> result;
    std::size_t errors = 0;
    for (auto& [message, followers] : groups) {
        auto& shown = result.emplace_back(*message);
        if (result.size() > most_folded || message->code == "cudac") continue;
        const bool has_context = message->severity == "error" && ++errors <= errors_with_context;
        shown.text = Folding(*message, std::move(followers), has_context ? context_lines : 0).text();
    }
    return result;
}

}  // namespace cudac::diagnostics
