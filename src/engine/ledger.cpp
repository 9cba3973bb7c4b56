#include "engine/ledger.hpp"

#include <algorithm>

namespace cudac::engine {
namespace {

/// What stages can take in the moment before anyone notices.
std::uint64_t reserve_kb(const os::Memory& memory) { return std::min<std::uint64_t>(memory.total_kb / 10, 2U << 20U); }

auto age_of(const Claim& claim) { return std::tie(claim.since_ms, claim.process, claim.serial); }

}  // namespace

void Ledger::renew(std::uint64_t process, std::vector<Claim> own, std::int64_t now_ms) {
    constexpr std::int64_t lifetime_ms = 3000;
    constexpr std::int64_t peak_lifetime_ms = 120'000;
    std::erase_if(claims, [&](const Claim& claim) {
        return claim.process == process || std::abs(now_ms - claim.renewed_ms) > lifetime_ms;
    });
    std::erase_if(recent_peaks,
                  [&](const auto& peak) { return std::abs(now_ms - peak.second.seen_ms) > peak_lifetime_ms; });
    for (auto& claim : own) {
        claim.renewed_ms = now_ms;
        if (auto& peak = recent_peaks[claim.kind]; claim.used_kb > peak.kb) peak = {claim.used_kb, now_ms};
        claims.push_back(std::move(claim));
    }
}

std::size_t Ledger::count(Claim::State state) const {
    return static_cast<std::size_t>(std::ranges::count(claims, state, &Claim::state));
}

std::size_t Ledger::busy_cores(const Claim& claim) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        claims, [&](const Claim& other) { return other.is_running() && other.cores == claim.cores; }));
}

std::size_t Ledger::ahead_for_core(const Claim& claim) const {
    // A waiting process asks several times a second. One that has not is suspended, and must not keep a core idle.
    constexpr std::int64_t longest_silence_ms = 250;
    return static_cast<std::size_t>(std::ranges::count_if(claims, [&](const Claim& other) {
        return other.state == Claim::State::wants_core && other.cores == claim.cores &&
               other.jobserver == claim.jobserver && other.chain_ms > claim.chain_ms &&
               claim.renewed_ms - other.renewed_ms < longest_silence_ms;
    }));
}

bool Ledger::is_tight(const os::Memory& memory) const {
    std::uint64_t used_kb = 0;
    std::uint64_t wanted_kb = 0;
    for (const auto& claim : claims) {
        if (claim.state == Claim::State::wants_core) continue;
        used_kb += claim.used_kb;
        wanted_kb += std::max(claim.expected_kb, claim.used_kb);
    }
    return 2 * wanted_kb > memory.available_kb + used_kb;
}

bool Ledger::has_memory_for(const Claim& claim, const os::Memory& memory, unsigned cores) const {
    const auto is_ahead = [&](const Claim& other) {
        return other.is_running() || (other.state == Claim::State::wants_memory && age_of(other) < age_of(claim));
    };
    const auto ahead = std::ranges::count_if(claims, is_ahead);
    if (ahead == 0) return true;
    const bool is_careful = is_tight(memory);
    // More stages than cores finish no sooner, and only hold their memory for longer.
    if (is_careful && ahead >= cores) return false;
    const auto peak_of = [&](const Claim& each) {
        const auto recent = recent_peaks.find(each.kind);
        const bool is_corrected = each.is_guess && is_careful && recent != recent_peaks.end();
        // One that has outgrown its forecast is likely to go on growing.
        const auto outgrown_kb = each.used_kb > each.expected_kb ? each.used_kb + each.used_kb / 8 : 0;
        return std::max({each.expected_kb, outgrown_kb, is_corrected ? recent->second.kb : 0});
    };
    auto needed_kb = reserve_kb(memory) + peak_of(claim);
    for (const auto& other : claims) {
        if (is_ahead(other)) needed_kb += peak_of(other) - other.used_kb;
    }
    return needed_kb <= memory.available_kb;
}

const Claim* Ledger::next_to_yield(std::int64_t now_ms) const {
    // The memory of the last one takes a moment to come back.
    constexpr std::int64_t pause_ms = 120;
    const auto is_rival = [](const Claim& claim) { return claim.is_running() && !claim.is_nested; };
    if (std::ranges::count_if(claims, is_rival) < 2 || std::abs(now_ms - last_yield_ms) < pause_ms) return nullptr;
    const Claim* youngest = nullptr;
    for (const auto& claim : claims) {
        if (is_rival(claim) && claim.can_yield && claim.used_kb > 0 &&
            (youngest == nullptr || age_of(claim) > age_of(*youngest)))
            youngest = &claim;
    }
    return youngest;
}

bool is_short(const os::Memory& memory) { return memory.available_kb < reserve_kb(memory); }

}  // namespace cudac::engine
