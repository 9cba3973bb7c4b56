#include "diagnostics/messages.hpp"

#include <fmt/format.h>

#include "diagnostics/user_code.hpp"
#include "os/files.hpp"
#include "os/hasher.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {
namespace {

class MessageReader {
  public:
    void read(std::string_view raw, std::string_view next) {
        // Past this many, the rest is kept as plain text: nobody reads on, and memory stays near the output's size.
        constexpr std::size_t most_messages = 20'000;
        if (messages.size() >= most_messages) return add_text(raw, "more messages");
        auto line = without_colour(raw);
        line.erase(line.find_last_not_of("\r\n") + 1);
        const bool is_excerpt = in_message() && is_caret_line(without_colour(next));
        auto headline = is_excerpt || is_backtrace_step(line) ? std::nullopt : read_headline(line);
        const bool continues = line.empty() || contains(white_space, line[0]) || line[0] == '^' ||
                               is_caret_line(line) || is_excerpt || line.ends_with("): here") ||
                               starts_with_any(line, {suppression_remark, "Note #", "compilation terminated."});
        const bool may_introduce = !headline || (headline->line == 0 && line.ends_with(':'));
        if (continues ? !headline && !introduction_.empty() : may_introduce && introduces_message(line)) {
            introduction_ += raw;
        } else if (headline && !(headline->severity == "note" && in_message())) {
            headline->text = std::exchange(introduction_, "").append(raw);
            messages.push_back(std::move(*headline));
        } else if ((headline || continues) && !messages.empty()) {
            messages.back().text += std::exchange(introduction_, "").append(raw);
        } else {
            add_text(raw, line);
        }
    }

    void finish() {
        if (!introduction_.empty()) add_text("", std::string(trim(introduction_)));
    }

    std::vector<Diagnostic> messages;

  private:
    [[nodiscard]] bool in_message() const { return !messages.empty() && messages.back().severity != "info"; }

    void add_text(std::string_view raw, const std::string& first_line) {
        if (messages.empty() || in_message()) messages.push_back({.severity = "info", .message = first_line});
        messages.back().text.append(introduction_).append(raw);
        introduction_.clear();
    }

    std::string introduction_;
};

/// The front end prints its remark after whichever warning comes first, so that is no part of a message's identity.
std::string identity_of(const Diagnostic& diagnostic) {
    const std::string_view text = diagnostic.text;
    return os::digest_of(trim(text.substr(0, text.find(suppression_remark)))).hex();
}

}  // namespace

std::vector<Diagnostic> read_messages(std::string_view output) {
    MessageReader reader;
    while (!output.empty()) {
        const auto raw = output.substr(0, std::min(output.find('\n'), output.size() - 1) + 1);
        output.remove_prefix(raw.size());
        reader.read(raw, output.substr(0, output.find('\n')));
    }
    reader.finish();
    return std::move(reader.messages);
}

bool is_noise(const Diagnostic& diagnostic) {
    return diagnostic.severity == "warning" &&
           (ends_with_any(diagnostic.message, {"was declared but never referenced", "was set but never used",
                                               "statement is unreachable"}) ||
            starts_with_any(diagnostic.message, {"skipping incompatible", "Skipping incompatible"}));
}

Diagnostic own_message(const std::string& severity, const std::string& message, const std::string& hint) {
    return {.severity = severity,
            .code = "cudac",
            .message = message,
            .hint = hint,
            .text = fmt::format("cudac: {}{}\n", severity == "note" ? "" : severity + ": ", message)};
}

void Collector::add(std::string_view output, const std::string& source) {
    if (output.empty()) return;
    const UserCode user_code(source, os::working_directory());
    // If the linker cannot find a library, keep the noise too: a warning that it skipped one may explain why.
    const bool lacks_library = contains(output, "cannot find -l");
    for (auto& message : read_messages(output)) {
        if (filter_ && message.severity != "info" && !seen_.insert(identity_of(message)).second) continue;
        if (filter_ && !lacks_library && is_noise(message)) {
            ++suppressed;
        } else {
            if (message.severity != "info") user_code.locate(message);
            kept.push_back(std::move(message));
        }
    }
}

}  // namespace cudac::diagnostics
