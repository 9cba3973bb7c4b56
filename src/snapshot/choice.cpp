#include "snapshot/choice.hpp"

namespace cudac::snapshot {

Choice choose(const std::vector<Candidate>& candidates) {
    // A further head costs memory, so it must be this much better than what there is. One that serves other sources
    // too gets the same bonus.
    constexpr double least_gain = 1.15;
    const auto best = [&](double bonus, const auto& qualifies) {
        const auto score = [&](const Candidate& each) { return each.worth * (each.serves_others() ? bonus : 1); };
        const Candidate* found = nullptr;
        for (const auto& each : candidates) {
            if (qualifies(each) && (found == nullptr || score(each) > score(*found))) found = &each;
        }
        return found;
    };
    const auto beats = [&](const Candidate& each, const Candidate* other) {
        return other == nullptr || each.worth > other->worth * least_gain;
    };
    Choice choice;
    choice.from = best(1, [](const Candidate& each) { return each.exists; });
    choice.awaited = best(1, [&](const Candidate& each) { return each.is_being_made && beats(each, choice.from); });
    choice.into = best(least_gain, [&](const Candidate& each) {
        return each.was_seen && !each.is_refused && beats(each, choice.from) && beats(each, choice.awaited);
    });
    if (choice.into != nullptr)
        choice.from =
            best(1, [&](const Candidate& each) { return each.exists && each.is_shared == choice.into->is_shared; });
    return choice;
}

}  // namespace cudac::snapshot
