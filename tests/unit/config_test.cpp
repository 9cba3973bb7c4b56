#include "config/flag_string.hpp"
#include "config/settings.hpp"
#include "flags/groups.hpp"
#include "os/machine.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

using nlohmann::json;

config::Settings settings_from(const std::map<std::string, std::string>& files,
                               std::map<std::string, std::string> variables = {}) {
    const os::TemporaryDirectory directory("");
    for (const auto& [name, text] : files) os::write_file(directory.path() + '/' + name, text);
    variables.insert({{"HOME", "/home/user"}, {"USER", "user"}, {"THEANORC", "rc0"}});
    auto names = split(variables["THEANORC"], ":");
    for (auto& name : names) name.insert(0, directory.path() + '/');
    variables["THEANORC"] = join(names, ":");
    return config::Settings({{}, {variables}, directory.path(), 4242});
}

json json_of(const config::Value& value) {
    return std::visit([](const auto& each) { return json(each); }, value);
}

/// What cudac gives where it departs from the recorded result. docs/theano.md lists the rules behind these.
json departure(const std::string& list, const std::string& name) {
    static const auto all = json::parse(os::read_file(TEST_DATA "/departures.json"));
    return all.at(list).value(name, json());
}

}  // namespace

TEST_CASE("flag strings read as Theano reads them") {
    for (const auto& each : recorded("flag_strings.json")) {
        CAPTURE(each["name"]);
        const auto own = departure("flag_strings", each["name"]);
        const auto read = [&] { return config::read_flag_string(each["input"].get<std::string>()); };
        if (own.is_null() && each.contains("error")) {
            CHECK(contains(error_of(read), "never closed"));
            continue;
        }
        json parsed = json::object();
        for (const auto& [key, value] : read().assignments) parsed[key] = value;
        CHECK(parsed == (own.is_null() ? each["parsed"] : own));
        CHECK(json(read().without_value) == each["warned_no_value"]);
    }
}

TEST_CASE("nvcc.flags is cut and checked as Theano does it") {
    for (const auto& each : recorded("nvcc_flags_filter.json")) {
        CAPTURE(each["name"]);
        const auto own = departure("nvcc_flags", each["name"]);
        const auto words = [&] {
            return flags::cut_setting(
                std::get<std::string>(config::read_value(config::Type::flags, each["input"].get<std::string>(), "")));
        };
        if (own.is_null() ? !each["valid"].get<bool>() : own.is_boolean()) {
            CHECK(contains(error_of(words), "is not a flag"));
        } else {
            CHECK(json(words()) == (own.is_null() ? each["flags"] : own));
        }
    }
}

TEST_CASE("a .theanorc gives Theano's values") {
    for (const auto& each : recorded("theanorc.json")) {
        CAPTURE(each["name"]);
        auto variables = each["env"].get<std::map<std::string, std::string>>();
        variables["THEANORC"] = join(each["THEANORC"].get<Words>(), ":");
        if (!each["THEANO_FLAGS"].is_null()) variables["THEANO_FLAGS"] = each["THEANO_FLAGS"];
        const auto load = [&] { return settings_from(each["files"], variables); };
        const auto own = departure("theanorc", each["name"]);
        REQUIRE((!each.contains("cudac") || !own.is_null()));
        if (const auto error = (own.is_null() ? each : own).value("error", json()); !error.is_null()) {
            CHECK(contains(error_of(load),
                           error.contains("key") ? error["key"].get<std::string>() : "rc0:" + error["line"].dump()));
            continue;
        }
        auto expected = each.value("values", json::object());
        if (!own.is_null()) expected.update(own);
        const auto settings = load();
        for (const auto& [key, value] : expected.items())
            CHECK(json{key, json_of(settings.at(key).value)} == json{key, value});
    }
}

TEST_CASE("jobs and resume.max_memory follow the machine unless they are written") {
    const auto defaults = settings_from({});
    CHECK(defaults.job_limit() == os::usable_cores());
    CHECK(defaults.resume_memory_limit() >> 20U == os::memory().total_kb / 4096);
    CHECK(json_of(defaults.at("jobs").value) == os::usable_cores());
    const auto written = settings_from({}, {{"CUDAC_JOBS", "999"}, {"CUDAC_RESUME_MAX_MEMORY", "0"}});
    CHECK(written.job_limit() == 999);
    CHECK(written.resume_memory_limit() == 0);
}

TEST_CASE("each directory of cache.base_dir is placed as a single path would be") {
    CHECK(settings_from({}, {{"CUDAC_CACHE_BASE_DIR", "/first:~/second:third"}}).cache_base_dir ==
          "/first:/home/user/second:third");
    const auto in_file = settings_from({{"cudac.ini", "[cache]\nbase_dir = /first:~/second:third\n"}});
    const auto directories = split(in_file.cache_base_dir, ":");
    REQUIRE(directories.size() == 3);
    CHECK(directories[0] == "/first");
    CHECK(directories[1] == "/home/user/second");
    CHECK((directories[2].starts_with('/') && directories[2].ends_with("/third")));
}

TEST_CASE("every key of Theano's passes without a warning") {
    for (const auto& key : split(os::read_file(TEST_DATA "/theano_keys.txt"))) {
        CAPTURE(key);
        CHECK(
            (config::find_key(key) != nullptr || settings_from({}, {{"THEANO_FLAGS", key + "=1"}}).warnings().empty()));
    }
}

TEST_CASE("a settings file reads the same however it was saved") {
    const std::string clean = "[global]\ndevice = gpu1\n[cuda]\nroot = /opt/caf\u00E9\n";
    std::string little = "\xFF\xFE";
    std::string big = "\xFE\xFF";
    for (const char c : replace_all(replace_all(clean, "\u00E9", "\xE9"), "\n", "\r\n")) {
        little += {c, '\0'};
        big += {'\0', c};
    }
    for (const auto& text :
         {"\uFEFF" + clean, replace_all(clean, "\n", "\r"), replace_all(clean, " ", "\u00A0"), little, big}) {
        const auto settings = settings_from({{"rc0", text}});
        CHECK(settings.cuda_root == "/opt/caf\u00E9");
        CHECK(settings.source_of(&config::Values::device).ends_with("rc0:2"));
    }
    for (const auto& unmarked : {little.substr(2), big.substr(2)})
        CHECK_THAT(error_of([&] { settings_from({{"rc0", unmarked}}); }), Mentions("with a byte order mark"));
}

TEST_CASE("a wrong value or key is named with its place") {
    CHECK(error_of([] {
              settings_from({{"rc0", "[nvcc]\n\ncudafe = never"}});
          }).ends_with("rc0:3: nvcc.cudafe: 'never' is not allowed; write always or heuristic"));
    CHECK(settings_from({{"rc0", "[nvcc]\nfastmaht = 1"}}).warnings().at(0).ends_with("did you mean nvcc.fastmath?"));
    CHECK(settings_from({{"rc0", "device = gpu\ndevice = cpu"}}).warnings().at(0).ends_with("the last wins"));
    CHECK(contains(settings_from({{"rc0", "device = gpu\n profile = 1"}}).warnings().at(0), "indented"));
    CHECK_FALSE(contains(error_of([] {
                             settings_from({}, {{"CUDAC_CACHE_REMOTE", "http://me:secret@localhost"}});
                         }),
                         "secret"));
}

TEST_CASE("oversized and exploding settings are refused") {
    CHECK(contains(error_of([] { settings_from({{"rc0", std::string(config::largest_text + 1, '#')}}); }), "limit"));
    CHECK(contains(error_of([] { config::read_flag_string(std::string(config::largest_text + 1, ',')); }), "limit"));
    for (const std::string seed : {"", "x"}) {
        std::string text = fmt::format("[cuda]\nroot = %(k8)s\nk0 = {}", seed);
        for (int level = 1; level <= 8; ++level)
            text += fmt::format("\nk{} = {}", level, join(Words(50, fmt::format("%(k{})s", level - 1)), ""));
        CHECK(contains(error_of([&] { settings_from({{"rc0", text}}); }), "limit"));
    }
}

TEST_CASE("a stray % refers to nothing, even beside a key with no name") {
    CHECK(settings_from({{"rc0", "cuda. = x\ncuda.root = /a%"}}).cuda_root == "/a%");
}

TEST_CASE("sizes take units") {
    CHECK(json_of(config::read_value(config::Type::size, "1.5 GiB", "")) == 1'610'612'736);
    for (const auto* wrong : {"", "G", "1.2.3M", "-1", "5 apples", "1,5G"})
        CHECK(contains(error_of([&] { config::read_value(config::Type::size, wrong, ""); }), "such as 500M"));
}

TEST_CASE("any value survives the escapes of a flag string") {
    std::mt19937 random(2);
    for (int round = 0; round < 2000; ++round) {
        const auto value =
            fmt::format("x{}x", random_text(random, {"a", " ", "'", "\"", "\\", ",", "#", "=", "\n"}, 8));
        REQUIRE(config::read_flag_string(fmt::format("k={},b=2", backslash_before(value, "\\,\"'")))
                    .assignments.at(0)
                    .second == value);
    }
}

}  // namespace cudac
