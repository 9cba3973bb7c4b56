#include "cache/history.hpp"

#include <iterator>

#include "support/record.hpp"

namespace cudac::cache {
namespace {

Digest history_key(const std::string& subject) { return os::Hasher().add("history 2").add(subject).digest(); }

std::string only_in(const Words& these, const Words& others, std::string_view verb) {
    constexpr std::size_t most_shown = 8;
    Words words;
    std::set_difference(these.begin(), these.end(), others.begin(), others.end(), std::back_inserter(words));
    // As a shell would write it, so that a reader can tell where a value ends.
    for (auto& word : words) {
        if (const auto equals = word.find('='); equals != std::string::npos)
            word = word.substr(0, equals) + replace_all(word.substr(equals), " ", "\\ ");
    }
    if (words.size() > most_shown) {
        words.resize(most_shown);
        words.emplace_back("and more");
    }
    return words.empty() ? "" : fmt::format("{} {}", verb, join(words, " "));
}

}  // namespace

History read_history(Store& store, const std::string& subject) {
    const auto bytes = store.read(EntryKind::note, history_key(subject));
    return bytes ? record::decode<History>(*bytes).value_or(History()) : History();
}

void write_history(Store& store, const std::string& subject, const History& history) {
    store.write(EntryKind::note, history_key(subject), record::encode(history));
}

std::string describe_change(const Wordings& before, const Wordings& now) {
    // Of `cudac build` and `cudac nvcc`, only what nvcc gets can be compared.
    const auto is_nvccs = [](const Wordings& each) { return each.size() > 1 && each.front() == each.back(); };
    if (!before.empty() && !now.empty() && is_nvccs(before) != is_nvccs(now))
        return describe_change({before.back()}, {now.back()});
    const auto [old, current] = std::ranges::mismatch(before, now);
    if (old == before.end() || current == now.end()) return "";
    Words parts;
    add_once(parts, only_in(*current, *old, "added"));
    add_once(parts, only_in(*old, *current, "removed"));
    return "the command changed: " + join(parts, "; ");
}

}  // namespace cudac::cache
