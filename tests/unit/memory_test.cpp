#include "engine/ledger.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

engine::Claim claim_of(std::uint64_t process, std::uint64_t expected_kb, std::optional<std::uint64_t> used_kb = {}) {
    return {.process = process,
            .state = used_kb ? engine::Claim::State::running : engine::Claim::State::wants_memory,
            .kind = "tool",
            .expected_kb = expected_kb,
            .since_ms = static_cast<std::int64_t>(process),
            .used_kb = used_kb.value_or(0)};
}

engine::Ledger ledger_of(const std::vector<engine::Claim>& claims) {
    engine::Ledger ledger;
    for (const auto& claim : claims) ledger.renew(claim.process, {claim}, 10'000);
    return ledger;
}

/// The last claim asks, with so much of 1,000 kB free.
bool is_admitted(const std::vector<engine::Claim>& claims, std::uint64_t available_kb) {
    return ledger_of(claims).has_memory_for(claims.back(), {available_kb, 1000, ""}, 8);
}

}  // namespace

TEST_CASE("a stage needs room beside what the running ones may still take, unless none runs") {
    CHECK(is_admitted({claim_of(1, 400, 100), claim_of(2, 500)}, 900));
    CHECK(!is_admitted({claim_of(1, 401, 100), claim_of(2, 500)}, 900));
    CHECK(is_admitted({claim_of(1, 5000)}, 0));
}

TEST_CASE("a small stage overtakes an older one only if there is room for both") {
    CHECK(!is_admitted({claim_of(1, 400, 400), claim_of(2, 900), claim_of(3, 1)}, 600));
    CHECK(is_admitted({claim_of(1, 100, 100), claim_of(2, 100), claim_of(3, 1)}, 900));
}

TEST_CASE("a guess is corrected by what its kind really uses") {
    auto guess = claim_of(2, 50);
    CHECK(is_admitted({claim_of(1, 50, 500), guess}, 500));
    guess.is_guess = true;
    CHECK(!is_admitted({claim_of(1, 50, 500), guess}, 500));
}

TEST_CASE("the youngest stage that can gives way, but never the last one") {
    auto pinned = claim_of(3, 1, 1);
    pinned.can_yield = false;
    CHECK(ledger_of({claim_of(2, 1, 1), claim_of(1, 1, 1), pinned, claim_of(4, 1)}).next_to_yield(10'000)->process ==
          2);
    CHECK(ledger_of({claim_of(1, 1, 1), claim_of(2, 1)}).next_to_yield(10'000) == nullptr);
}

TEST_CASE("a stage and the cudac within it do not give way to each other") {
    auto inner = claim_of(2, 1, 1);
    inner.is_nested = true;
    CHECK(ledger_of({claim_of(1, 1, 1), inner}).next_to_yield(10'000) == nullptr);
}

TEST_CASE("a killed or suspended process holds nobody up for long") {
    auto ledger = ledger_of({claim_of(1, 900, 0), claim_of(2, 900)});
    ledger.renew(3, {claim_of(3, 900)}, 14'000);
    CHECK(ledger.has_memory_for(claim_of(3, 900), {0, 1000, ""}, 8));
}

}  // namespace cudac
