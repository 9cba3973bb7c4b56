// Decides which stages of all this user's cudac processes may hold memory. It is a plain value: each process reads it
// from a shared file, changes it and writes it back.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "os/machine.hpp"

namespace cudac::execute {

/// One stage that is running, or the one that a process is waiting to run.
struct Claim {
    std::uint64_t process = 0;
    std::uint64_t serial = 0;
    std::string kind;
    std::uint64_t expected_kb = 0;
    bool is_guess = false;      ///< No earlier run has shown what it needs.
    std::int64_t since_ms = 0;  ///< When it first asked. The oldest goes first, and the youngest gives way.
    std::int64_t renewed_ms = 0;
    bool is_running = false;
    bool can_yield = true;
    std::uint64_t used_kb = 0;

    static auto fields(auto& self) {
        return std::tie(self.process, self.serial, self.kind, self.expected_kb, self.is_guess, self.since_ms,
                        self.renewed_ms, self.is_running, self.can_yield, self.used_kb);
    }
};

struct MemoryLedger {
    struct Peak {
        std::uint64_t kb = 0;
        std::int64_t seen_ms = 0;

        static auto fields(auto& self) { return std::tie(self.kb, self.seen_ms); }
    };

    std::vector<Claim> claims;
    std::map<std::string, Peak> recent_peaks;  ///< By kind. They correct the guesses of a first build.
    std::int64_t last_yield_ms = 0;
    std::int64_t last_notice_ms = 0;

    static auto fields(auto& self) {
        return std::tie(self.claims, self.recent_peaks, self.last_yield_ms, self.last_notice_ms);
    }

    /// Replaces a process's claims, and drops those that were not renewed, as a killed or suspended process's are not.
    void renew(std::uint64_t process, std::vector<Claim> own, std::int64_t now_ms);

    /// Whether the running stages hold or expect more than half of the memory that they could have.
    [[nodiscard]] bool is_tight(const os::Memory& memory) const;
    /// A waiting claim starts if it fits beside the running ones and the older waiting ones, or if there are none.
    [[nodiscard]] bool admits(const Claim& claim, const os::Memory& memory, unsigned cores) const;
    /// The youngest running stage that can be run again later, if another one would go on running. Otherwise null.
    [[nodiscard]] const Claim* next_to_yield(std::int64_t now_ms) const;
    [[nodiscard]] std::size_t running() const;
};

/// Whether so little is free that a stage must give way.
bool is_short(const os::Memory& memory);

}  // namespace cudac::execute
