// How cudac writes JSON: fields keep their order, and no text is refused.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

namespace cudac::report {

using Json = nlohmann::ordered_json;

inline double rounded(double milliseconds) { return std::round(milliseconds * 100) / 100; }

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(const Json& json, int indent = 2) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace cudac::report
