// The ledger: which stages of all this user's cudac processes hold a core and memory, and which are waiting for them.
//
// A build under make or ninja is many cudac processes, none of which sees the whole. There is no server to schedule
// them. Instead each reads the ledger from one small file, replaces its own claims, decides for itself by the rules
// below, and writes it back. The ledger is a plain value, so the rules can be tested with no file and no clock.
//
// - A process's first stage always gets a core, since whoever started the process meant it to have one.
// - A further stage takes an idle core, unless a stage with a longer chain of work behind it is waiting for one. So the
//   longest path of the whole build gets the idle cores, whichever process it is in.
// - Memory goes to the oldest claim first, and when it runs short, the youngest stage gives way.
// - Claims must be renewed, so those of a process that was killed or suspended lapse within seconds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "os/machine.hpp"

namespace cudac::engine {

/// One stage that is running, or the one that a process is waiting to run.
struct Claim {
    enum class State : std::uint8_t { wants_core, wants_memory, running };

    std::uint64_t process = 0;
    std::uint64_t serial = 0;
    State state = State::wants_memory;
    std::string kind = {};
    std::uint64_t cores = 0;      ///< Which set of cores it may use.
    std::uint64_t jobserver = 0;  ///< Which jobserver shares them out; 0 if none does.
    std::uint64_t chain_ms = 0;   ///< The expected time from its start to the end of its call.
    std::uint64_t expected_kb = 0;
    bool is_guess = false;      ///< No earlier run has shown what it needs.
    std::int64_t since_ms = 0;  ///< When it first asked for memory.
    std::int64_t renewed_ms = 0;
    bool can_yield = true;
    bool is_nested = false;  ///< It runs within another stage, so neither can make room for the other.
    std::uint64_t used_kb = 0;

    [[nodiscard]] bool is_running() const { return state == State::running; }
    static auto fields(auto& self) {
        return std::tie(self.process, self.serial, self.state, self.kind, self.cores, self.jobserver, self.chain_ms,
                        self.expected_kb, self.is_guess, self.since_ms, self.renewed_ms, self.can_yield, self.is_nested,
                        self.used_kb);
    }
};

struct Ledger {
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

    /// How many stages run on the claim's cores.
    [[nodiscard]] std::size_t busy_cores(const Claim& claim) const;
    /// How many stages with longer chains are waiting for the same cores.
    [[nodiscard]] std::size_t ahead_for_core(const Claim& claim) const;

    /// Whether the running stages hold or expect more than half of the memory that they could have.
    [[nodiscard]] bool is_tight(const os::Memory& memory) const;
    /// A waiting claim starts if it fits beside the running ones and the older waiting ones, or if there are none.
    [[nodiscard]] bool has_memory_for(const Claim& claim, const os::Memory& memory, unsigned cores) const;
    /// The youngest running stage that can be run again later, if another one would go on running. Otherwise null.
    [[nodiscard]] const Claim* next_to_yield(std::int64_t now_ms) const;
    [[nodiscard]] std::size_t count(Claim::State state) const;
};

/// Whether so little is free that a stage must give way.
bool is_short(const os::Memory& memory);

}  // namespace cudac::engine
