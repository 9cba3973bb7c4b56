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
    // Making and trying a precompiled header takes about four times as long as parsing it. Nothing tells how many more
    // sources will come, so a longer one is made for them once the lack of it has cost that much.
    const auto pays = [&](const Candidate& each) {
        constexpr double cost = 4;
        return !each.is_precompiled || each.was_seen_here || choice.from == nullptr ||
               each.sightings * (each.worth - choice.from->worth) >= cost * each.worth;
    };
    choice.from = best(1, [](const Candidate& each) { return each.exists; });
    choice.awaited = best(1, [&](const Candidate& each) { return each.is_being_made && beats(each, choice.from); });
    choice.into = best(least_gain, [&](const Candidate& each) {
        return each.was_seen && !each.is_refused && beats(each, choice.from) && beats(each, choice.awaited) &&
               pays(each);
    });
    if (choice.into != nullptr)
        choice.from =
            best(1, [&](const Candidate& each) { return each.exists && each.is_shared == choice.into->is_shared; });
    return choice;
}

}  // namespace cudac::snapshot
