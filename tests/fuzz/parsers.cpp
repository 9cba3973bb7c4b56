// libFuzzer's entry. A parser may refuse its input with an Error, and must do nothing worse.
#include <cstdlib>
#include <map>

#include "cache/cache.hpp"
#include "config/flag_string.hpp"
#include "config/ini.hpp"
#include "config/keys.hpp"
#include "diagnostics/messages.hpp"
#include "flags/groups.hpp"
#include "plan/stages.hpp"
#include "support/record.hpp"
#include "support/shell.hpp"

namespace cudac {
namespace {

void fuzz_flag_string(std::string_view input) {
    for (const auto& [name, value] : config::read_flag_string(input).assignments) {
        const auto* key = config::find_key(name);
        config::read_value(key != nullptr ? key->type : config::Type::flags, value, "/home");
    }
    flags::sort_flags(shell::cut(input));
}

void fuzz_ini(std::string_view input) {
    config::Ini ini;
    Words warnings;
    ini.read(input, "file", warnings);
    for (const auto& [key, source] : ini.keys_and_sources()) std::ignore = ini.find(key, {{"user", "name"}});
}

void fuzz_stage_list(std::string_view input) {
    plan::read_stages(plan::read_listing(input, [](const Words&) { return os::Exit(); }), {.inputs = {"k.cu"}});
}

void fuzz_messages(std::string_view input) {
    std::string joined;
    for (const auto& message : diagnostics::read_messages(input)) joined += message.text;
    if (joined != input) std::abort();
}

void fuzz_cache_record(std::string_view input) { record::decode<cache::Result>(input); }

}  // namespace
}  // namespace cudac

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace cudac;
    static const std::map<std::string, void (*)(std::string_view)> parsers{{"flag_string", fuzz_flag_string},
                                                                           {"ini", fuzz_ini},
                                                                           {"stage_list", fuzz_stage_list},
                                                                           {"messages", fuzz_messages},
                                                                           {"cache_record", fuzz_cache_record}};
    static const auto parser = parsers.at(os::Environment::current().get("FUZZ_PARSER"));
    try {
        parser({bytes, size});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
