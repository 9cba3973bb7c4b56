// JSON for everything that cudac prints or stores in it. Only this part sees the JSON library.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cudac/report.hpp"

namespace cudac::report {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json, int indent = 2);

Json as_json(const Report::Kernel& kernel);
Json as_json(const Report::Diagnostic& diagnostic);

}  // namespace cudac::report
