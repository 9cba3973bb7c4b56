#include "../fuzz/parsers.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
    for (auto left = 1 + random() % 3; left > 0 && !text.empty(); --left) {
        const auto at = random() % text.size();
        const auto piece = text.substr(random() % text.size(), random() % 40);
        switch (random() % 3) {
            case 0: text[at] = static_cast<char>(random()); break;
            case 1: text.erase(at, piece.size()); break;
            default: text.insert(at, piece);
        }
    }
    return text;
}

}  // namespace

TEST_CASE("each parser accepts its samples, and does nothing worse than refuse a damaged one") {
    std::mt19937 random(1);
    for (const auto& parser : fuzz::parsers()) {
        for (const auto& sample : parser.samples()) {
            INFO(parser.name);
            CHECK(error_of([&] { parser.read(sample); }).empty());
            for (int round = 0; round < 200; ++round) CHECK_NOTHROW(fuzz::accepts(parser, mutated(sample, random)));
        }
    }
}

TEST_CASE("the fuzzer's finds do no harm") {
    for (const auto& parser : fuzz::parsers()) {
        const auto folder = fmt::format("{}{}/", TEST_DATA "/finds/", parser.name);
        for (const auto& name : os::list_directory(folder)) {
            INFO(folder << name);
            CHECK_NOTHROW(fuzz::accepts(parser, os::read_file(folder + name)));
        }
    }
}

}  // namespace cudac
