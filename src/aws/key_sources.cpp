#include "aws/key_sources.hpp"

#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "aws/endpoints.hpp"
#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/io.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "os/url.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::aws {
namespace {

constexpr std::size_t longest_token = 65536;

/// For a time such as 2026-01-31T12:00:00Z or 2026-01-31T14:00:00.5+02:00; 0 for any other text.
std::int64_t seconds_of(std::string_view time) {
    using namespace std::chrono;
    constexpr std::size_t length = std::string_view("2026-01-31T12:00:00").size();
    if (time.size() < length) return 0;
    const auto number = [&](std::size_t at) {
        return static_cast<int>(leading_number(time.substr(std::min(at, time.size()))));
    };
    auto moment = sys_days(year(number(0)) / number(5) / number(8)) + hours(number(11)) + minutes(number(14)) +
                  seconds(number(17));
    if (const auto zone = time.find_first_of("+-", length); zone != std::string_view::npos)
        moment -= (time[zone] == '+' ? 1 : -1) * (hours(number(zone + 1)) + minutes(number(zone + 4)));
    return std::max<std::int64_t>(moment.time_since_epoch().count(), 0);
}

/// A build has hundreds of processes, and each would otherwise ask again. `question` is all that decides the answer.
Keys remembered(const Words& question, const World& world, const std::function<Keys()>& ask) {
    constexpr std::int64_t margin_s = 300;
    constexpr std::int64_t longest_s = 600;
    constexpr std::string_view prefix = "aws-keys-";
    if (world.directory.empty()) return ask();
    const auto is_recent = [&](const std::string& file) {
        return world.now_s - os::status(file).stamp.modified_ns / 1'000'000'000 < longest_s;
    };
    const auto name = os::Hasher().add(question).add(fmt::to_string(os::session_id())).digest().hex();
    const auto file = fmt::format("{}/{}{}", world.directory, prefix, name);
    if (auto kept = record::decode<Keys>(os::read_file_or_nothing(file));
        kept && is_recent(file) && kept->expiry_s > world.now_s + margin_s)
        return *kept;
    for (const auto& each : os::list_directory(world.directory)) {
        if (each.starts_with(prefix) && !is_recent(path::join(world.directory, each)))
            os::remove_file(path::join(world.directory, each));
    }
    auto keys = ask();
    if (keys.expiry_s > 0) os::write_file(file, record::encode(keys), os::Access::private_to_user);
    return keys;
}

Keys keys_in_json(const nlohmann::json& answer, const char* token_field, std::string_view source) {
    const auto text = [&](const char* field) {
        return answer.contains(field) && answer[field].is_string() ? answer[field].get<std::string>() : "";
    };
    Keys keys{text("AccessKeyId"), text("SecretAccessKey"), text(token_field), seconds_of(text("Expiration"))};
    if (keys.id.empty() || keys.secret.empty())
        throw Failure(fmt::format("{} gave no JSON with AccessKeyId and SecretAccessKey", source));
    return keys;
}

std::string answer_of(const Request& request, std::string_view source, const World& world) {
    Response response;
    try {
        response = world.send(request);
    } catch (const Failure& error) {
        throw Failure(fmt::format("{} gave no keys: {}", source, error.what()));
    }
    if (response.status == 200) return response.body;
    const auto code = error_code_in(response.body);
    throw Failure(fmt::format("{} answers {}{}{}", source, response.status, code.empty() ? "" : " ", code));
}

Keys keys_from_sts(std::string body, const Section& role, const Keys& source, const Profiles& profiles,
                   const World& world) {
    const auto session = value_in(role, "role_session_name");
    body +=
        fmt::format("&Version=2011-06-15&RoleArn={}&RoleSessionName={}", percent_encoded(value_in(role, "role_arn")),
                    session.empty() ? "cudac" : percent_encoded(session));
    Request request{"POST", sts_url(profiles), {}, body};
    return remembered({request.url, body, source.id, source.secret}, world, [&] {
        request.headers = signing_headers(request, source, region_of(profiles), "sts", world.now_s);
        const auto page = answer_of(request, "AWS's STS", world);
        const auto element = [&](std::string_view name) {
            return std::string(trim(between(page, fmt::format("<{}>", name), "</")));
        };
        Keys keys{element("AccessKeyId"), element("SecretAccessKey"), element("SessionToken"),
                  seconds_of(element("Expiration"))};
        if (keys.id.empty() || keys.secret.empty()) throw Failure("AWS's STS gave no keys");
        return keys;
    });
}

std::string token_in(const std::string& file) {
    if (os::status(file).stamp.size > longest_token)
        throw Failure(fmt::format("{} is larger than the limit of {} bytes", file, longest_token));
    return std::string(trim(os::read_file(file)));
}

/// Keys travel in the clear only within this machine.
bool may_serve_container(const os::Url& url) {
    const bool is_near =
        url.is_loopback() || is_one_of(url.host, {"169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"});
    return url.scheme == "https" || (url.scheme == "http" && is_near);
}

Keys keys_at(const Request& request, std::string_view source, const World& world) {
    return keys_in_json(nlohmann::json::parse(answer_of(request, source, world), nullptr, false), "Token", source);
}

}  // namespace

Keys assume_role(const Section& role, const Keys& source, const Profiles& profiles, const World& world) {
    std::string body = "Action=AssumeRole";
    if (role.contains("external_id")) body += "&ExternalId=" + percent_encoded(role.at("external_id"));
    if (to_number(value_in(role, "duration_seconds"))) body += "&DurationSeconds=" + role.at("duration_seconds");
    return keys_from_sts(body, role, source, profiles, world);
}

Keys assume_role_with_web_identity(const Section& role, const Profiles& profiles, const World& world) {
    if (value_in(role, "role_arn").empty())
        throw Failure("there is a web identity token, but no AWS_ROLE_ARN or role_arn");
    const auto token = percent_encoded(token_in(role.at("web_identity_token_file")));
    return keys_from_sts("Action=AssumeRoleWithWebIdentity&WebIdentityToken=" + token, role, {}, profiles, world);
}

Keys keys_from_command(const Words& command, const os::Environment& environment, const World& world) {
    constexpr double patience_ms = 60'000;
    if (command.empty()) throw Failure("credential_process is empty");
    Words question = command;
    for (const auto& word : command) question.push_back(record::encode(os::status(word).stamp));
    for (const auto& [name, value] : environment.variables) {
        if (name.starts_with("AWS_") || name == "HOME") append(question, {name, value});
    }
    return remembered(question, world, [&] {
        const auto source = quoted_text(command[0]);
        os::Process process({command, environment});
        for (const Stopwatch waited; process.pump();) {
            if (world.stop.stop_requested() || waited.elapsed_ms() > patience_ms ||
                process.output_size() > longest_token)
                throw Failure(source + " gave no keys in time");
        }
        // What it printed may hold a key.
        const auto exit = process.wait();
        if (!exit.ok()) throw Failure(fmt::format("{} gave no keys, and exited with {}", source, exit.code));
        const auto answer = nlohmann::json::parse(exit.out, nullptr, false);
        auto keys = keys_in_json(answer, "SessionToken", source);
        if (!answer.contains("Version") || answer["Version"] != 1) throw Failure(source + " must give \"Version\": 1");
        return keys;
    });
}

std::optional<Keys> keys_of_container(const Profiles& profiles, const World& world) {
    const auto& environment = profiles.environment;
    const auto relative = environment.get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    Request request{.method = "GET",
                    .url = relative.empty() ? environment.get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                            : "http://169.254.170.2" + relative,
                    .is_local = true};
    if (request.url.empty()) return std::nullopt;
    if (!may_serve_container(os::read_url(request.url)))
        throw Failure("the address of the container's AWS keys must be a loopback one, AWS's own, or use https");
    const auto file = environment.get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const auto token = file.empty() ? environment.get("AWS_CONTAINER_AUTHORIZATION_TOKEN") : token_in(file);
    if (!token.empty()) request.headers = {"Authorization: " + token};
    return remembered({request.url, token}, world, [&] { return keys_at(request, "the container's host", world); });
}

Keys keys_of_instance(const Profiles& profiles, const World& world) {
    constexpr std::string_view source = "the instance's metadata address";
    auto root = profiles.setting({"AWS_EC2_METADATA_SERVICE_ENDPOINT"}, "ec2_metadata_service_endpoint");
    const auto mode =
        profiles.setting({"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"}, "ec2_metadata_service_endpoint_mode");
    if (root.empty()) root = lower(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    return remembered({root}, world, [&] {
        const auto token = answer_of(
            {"PUT", path::join(root, "latest/api/token"), {"x-aws-ec2-metadata-token-ttl-seconds: 60"}, "", true},
            source, world);
        Request request{"GET",
                        path::join(root, "latest/meta-data/iam/security-credentials/"),
                        {"x-aws-ec2-metadata-token: " + token},
                        "",
                        true};
        request.url += percent_encoded(trim(answer_of(request, source, world)));
        return keys_at(request, source, world);
    });
}

}  // namespace cudac::aws
