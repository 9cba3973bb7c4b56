#include "engine/ordered_output.hpp"

namespace cudac::engine {

std::string_view not_yet_shown(std::string_view text, std::string_view shown) {
    if (text.starts_with(shown)) return text.substr(shown.size());
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(text, shown).in1 - text.begin());
    return text.substr(text.substr(0, shared).rfind('\n') + 1);
}

void OrderedOutput::pass_on(std::string_view out, std::string_view err) {
    const auto news = not_yet_shown(err, passed_err_);
    if (news.empty() && out.empty()) return;
    listener_.on_output(next_, out, news);
    passed_err_ = err;
}

void OrderedOutput::progress(std::size_t stage, std::string_view err) {
    if (!listener_.wants_unfinished) return;
    const std::lock_guard lock(mutex_);
    if (stage == next_ && !has_failed_) pass_on("", err.substr(0, err.rfind('\n') + 1));
}

void OrderedOutput::finish(std::size_t stage, const os::Exit& exit) {
    if (!listener_.on_output) return;
    const std::lock_guard lock(mutex_);
    if (stage >= next_) finished_[stage] = exit;
    while (!has_failed_ && finished_.contains(next_)) {
        const auto head = finished_.extract(next_);
        pass_on(head.mapped().out, head.mapped().err);
        has_failed_ = !head.mapped().ok();
        passed_err_.clear();
        ++next_;
    }
}

}  // namespace cudac::engine
