#include "os/interception.hpp"

#include "os/linux/interceptor_protocol.hpp"
#include "os/path.hpp"

namespace cudac::os {

Environment with_interceptor(Environment environment, const std::string& library, const std::string& tally) {
    environment = without_interceptor(std::move(environment));
    auto& variables = environment.variables;
    // Last, since some libraries insist on being first.
    auto& preloaded = variables["LD_PRELOAD"];
    preloaded += (preloaded.empty() ? "" : ":") + library;
    // The library says this too, but a program may replace its answer.
    if (auto& options = variables["ASAN_OPTIONS"]; !contains(options, "verify_asan_link_order"))
        options += options.empty() ? "verify_asan_link_order=0" : ":verify_asan_link_order=0";
    variables[interceptor_protocol::program_variable] = own_executable();
    variables[interceptor_protocol::tally_variable] = tally;
    return environment;
}

bool is_under_exec(const Environment& environment) {
    return environment.find(interceptor_protocol::tally_variable).has_value();
}

Environment without_interceptor(Environment environment) {
    auto libraries = split(environment.get("LD_PRELOAD"), ": ");
    const auto is_ours = [](const std::string& each) {
        return path::name(each).starts_with(interceptor_protocol::library_prefix);
    };
    if (std::erase_if(libraries, is_ours) == 0) return environment;
    environment.variables["LD_PRELOAD"] = join(libraries, ":");
    if (libraries.empty()) environment.variables.erase("LD_PRELOAD");
    environment.variables[interceptor_protocol::program_variable] = "";
    return environment;
}

}  // namespace cudac::os
