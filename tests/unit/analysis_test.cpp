#include <fmt/format.h>

#include <numeric>
#include <random>

#include "analysis/advice.hpp"
#include "inspect/code_diff.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

analysis::SourceCosts source_with(const std::string& name, const Words& includes) {
    analysis::SourceCosts source{.source = name, .ms = 4000, .by_architecture = {{90, 2000}}, .own_includes = includes};
    for (const auto& header : includes) source.headers[header] = {header == "dear.h" ? 1000.0 : 1.0, {{"", 1}}};
    return source;
}

std::map<std::string, analysis::Advice> advice_for(const std::vector<analysis::SourceCosts>& sources, unsigned cores) {
    std::map<std::string, analysis::Advice> by_kind;
    for (const auto& each : analysis::advise(sources, analysis::rank(sources), {.cores = cores}))
        by_kind[each.kind] = each;
    return by_kind;
}

std::string code_diff(const Words& before, const Words& after) {
    return inspect::diff_of(before, after, os::Environment::current());
}

TEST_CASE("advice names the header that keeps a source from sharing a head") {
    std::vector sources{source_with("a.cu", {"dear.h"}), source_with("b.cu", {"dear.h", "own.h"})};
    CHECK_FALSE(advice_for(sources, 1).contains("head"));
    sources.push_back(source_with("c.cu", {"own.h", "dear.h"}));
    const auto advice = advice_for(sources, 1).at("head");
    CHECK(contains(advice.text, "own.h in c.cu"));
    CHECK(advice.saves_ms == 3000);
}

TEST_CASE("a source is to be split only if cores are idle") {
    analysis::SourceCosts source{.source = "k.cu", .ms = 9000, .device_code_ms = 8000};
    for (const auto* symbol : {"a", "b", "c", "d"}) source.kernels[symbol] = {1000, 1000};
    CHECK_FALSE(advice_for({source}, 1).contains("split"));
    CHECK_FALSE(advice_for({source, source}, 2).contains("split"));
    CHECK(advice_for({source}, 2).at("split").saves_ms == 4000);
    CHECK(advice_for({source}, 64).at("split").saves_ms == 6000);
}

TEST_CASE("renumbering is no change to code, and swapping operands is") {
    constexpr std::size_t count = 30;
    for (unsigned seed = 0; seed < 20; ++seed) {
        std::mt19937 random(seed);
        std::vector<std::array<std::size_t, 2>> operands;
        for (std::size_t i = 2; i < count; ++i) operands.push_back({i - 1, random() % (i - 1)});
        std::vector<std::size_t> numbers(count);
        std::iota(numbers.begin(), numbers.end(), 1);
        const auto listing = [&] {
            std::ranges::shuffle(numbers, random);
            Words lines{fmt::format("$L__BB0_{}:", numbers[0]), fmt::format("mov.u32 %r{}, 1;", numbers[0]),
                        fmt::format("mov.u32 %r{}, 2;", numbers[1])};
            for (std::size_t i = 2; i < count; ++i)
                lines.push_back(fmt::format("sub.s32 %r{}, %r{}, %r{};", numbers[i], numbers[operands[i - 2][0]],
                                            numbers[operands[i - 2][1]]));
            lines.push_back(fmt::format("bra $L__BB0_{};", numbers[0]));
            return lines;
        };
        const auto before = listing();
        CHECK(code_diff(before, listing()).empty());
        auto& swapped = operands[random() % operands.size()];
        std::swap(swapped[0], swapped[1]);
        const auto diff = split(code_diff(before, listing()), "\n");
        CHECK(std::ranges::count_if(diff, [](const auto& line) { return line.starts_with('+'); }) == 1);
    }
}

}  // namespace
}  // namespace cudac
