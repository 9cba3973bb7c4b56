#include "os/build_origin.hpp"

#include <fmt/format.h>

#include "os/files.hpp"
#include "os/machine.hpp"

namespace cudac::os {

BuildOrigin build_origin(const Environment& environment) {
    const auto given = environment.get(origin_variable);
    const auto end = given.find('\n');
    return end == std::string::npos ? origin_among_ancestors()
                                    : BuildOrigin{given.substr(0, end), given.substr(end + 1)};
}

void start_build(Environment& environment) {
    environment.variables.try_emplace(origin_variable,
                                      fmt::format("{} {}\n{}", process_id(), wall_clock_ns(), working_directory()));
}

}  // namespace cudac::os
