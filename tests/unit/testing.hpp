#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#define Mentions Catch::Matchers::ContainsSubstring
#else
#include <catch2/catch.hpp>
#define Mentions Catch::Matchers::Contains
#endif
#include <nlohmann/json.hpp>
#include <random>

#include "os/io.hpp"
#include "support/error.hpp"

namespace cudac {

inline nlohmann::json recorded(const std::string& file, const char* list = "cases") {
    return nlohmann::json::parse(os::read_file(TEST_DATA "/" + file)).at(list);
}

/// Empty if it does not throw.
template <typename Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

inline std::string random_text(std::mt19937& random, const Words& pieces, std::size_t most_pieces) {
    std::string text;
    for (auto left = random() % (most_pieces + 1); left > 0; --left) text += pieces[random() % pieces.size()];
    return text;
}

}  // namespace cudac
