#include "aws/credential_chain.hpp"

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::aws {
namespace {

using Found = std::optional<Keys>;

Found keys_in(const Section& section) {
    const auto value = [&](const std::string& key) { return std::string(trim(value_in(section, key))); };
    if (value("aws_access_key_id").empty()) return std::nullopt;
    if (value("aws_secret_access_key").empty()) throw Failure("there is an AWS access key, but no secret key");
    return Keys{value("aws_access_key_id"), value("aws_secret_access_key"),
                value(value("aws_security_token").empty() ? "aws_session_token" : "aws_security_token")};
}

Found keys_in(const Sections& sections, const std::string& name) {
    return sections.contains(name) ? keys_in(sections.at(name)) : std::nullopt;
}

bool names_role_with_source(const Section& profile) {
    return profile.contains("role_arn") && !profile.contains("web_identity_token_file");
}

class Chain {
  public:
    Chain(const Profiles& profiles, const World& world)
        : profiles_(profiles), environment_(profiles.environment), world_(world) {}

    Found find() {
        if (auto keys = from_variables()) return keys;
        if (names_role_with_source(profiles_.profile(profiles_.name))) return from_role(profiles_.name);
        if (auto keys = from_profile(profiles_.name, true)) return keys;
        if (auto keys = from_botos_files()) return keys;
        if (auto keys = keys_of_container(profiles_, world_)) return keys;
        return is_instance_asked_for() ? from_instance() : std::nullopt;
    }

  private:
    [[nodiscard]] Found from_variables() const {
        Section lowered;
        for (const auto* name :
             {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"})
            lowered[lower(name)] = environment_.get(name);
        return keys_in(lowered);
    }

    Keys from_role(const std::string& name) {
        const auto role = profiles_.profile(name);
        if (role.contains("source_profile") == role.contains("credential_source"))
            throw Failure(
                fmt::format("the AWS profile {} needs one of source_profile and credential_source", quoted_text(name)));
        if (role.contains("mfa_serial")) return from_aws_tool(name);
        visited_.push_back(name);
        const auto source = role.contains("source_profile") ? from_source_profile(role.at("source_profile"))
                                                            : from_named_source(role.at("credential_source"));
        if (!source) throw Failure(fmt::format("the source of the AWS profile {} has no keys", quoted_text(name)));
        return assume_role(role, *source, profiles_, world_);
    }

    Found from_source_profile(const std::string& name) {
        const auto profile = profiles_.profile(name);
        if (profile.contains("aws_access_key_id") || !names_role_with_source(profile)) return from_profile(name, false);
        if (has(visited_, name)) throw Failure(fmt::format("the AWS profile {} is its own source", quoted_text(name)));
        return from_role(name);
    }

    [[nodiscard]] Found from_named_source(const std::string& source) const {
        if (lower(source) == "environment") return from_variables();
        if (lower(source) == "ecscontainer") return keys_of_container(profiles_, world_);
        if (lower(source) == "ec2instancemetadata") return from_instance();
        throw Failure("credential_source must be Environment, EcsContainer or Ec2InstanceMetadata");
    }

    [[nodiscard]] Found from_profile(const std::string& name, bool takes_variables) const {
        auto profile = profiles_.profile(name);
        for (const auto* variable : {"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME"}) {
            if (const auto value = environment_.find(variable); value && takes_variables)
                profile[lower(variable).substr(std::string_view("aws_").size())] = *value;
        }
        if (!value_in(profile, "web_identity_token_file").empty())
            return assume_role_with_web_identity(profile, profiles_, world_);
        if (profile.contains("sso_role_name") || profile.contains("sso_account_id")) return from_aws_tool(name);
        if (auto keys = keys_in(profiles_.in_credentials, name)) return keys;
        if (profile.contains("login_session")) return from_aws_tool(name);
        if (profile.contains("credential_process"))
            return keys_from_command(words_of(profile.at("credential_process")), environment_, world_);
        return keys_in(profiles_.in_config, name);
    }

    static Words words_of(const std::string& command) {
        try {
            return shell::split(command);
        } catch (const UsageError&) {
            throw Failure("credential_process has a quote that is never closed");
        }
    }

    /// Signing in needs a person, and AWS's own tool keeps the session.
    [[nodiscard]] Keys from_aws_tool(const std::string& name) const {
        if (os::find_program("aws", environment_.get("PATH")).empty())
            throw Failure(fmt::format("the AWS profile {} signs in through the program `aws`, which is not on PATH",
                                      quoted_text(name)));
        auto environment = environment_;
        if (!is_instance_asked_for()) environment.variables["AWS_EC2_METADATA_DISABLED"] = "true";
        return keys_from_command({"aws", "configure", "export-credentials", "--format=process", "--profile=" + name},
                                 environment, world_);
    }

    [[nodiscard]] Found from_botos_files() const {
        const auto named = environment_.find("BOTO_CONFIG");
        for (const auto& file : named ? Words{*named} : Words{"/etc/boto.cfg", "~/.boto"}) {
            if (auto keys = keys_in(read_sections_of_file(file, environment_), "Credentials"))
                return Keys{keys->id, keys->secret};
        }
        return std::nullopt;
    }

    [[nodiscard]] bool is_instance_asked_for() const {
        return lower(environment_.get("AWS_EC2_METADATA_DISABLED")) == "false" ||
               !profiles_.setting({"AWS_EC2_METADATA_SERVICE_ENDPOINT"}, "ec2_metadata_service_endpoint").empty();
    }

    [[nodiscard]] Found from_instance() const {
        if (lower(environment_.get("AWS_EC2_METADATA_DISABLED")) == "true") return std::nullopt;
        return keys_of_instance(profiles_, world_);
    }

    const Profiles& profiles_;
    const os::Environment& environment_;
    const World& world_;
    Words visited_;
};

}  // namespace

Keys find_keys(const Profiles& profiles, const World& world) {
    const auto keys = Chain(profiles, world).find();
    if (!keys && profiles.name != "default")
        throw Failure(fmt::format("the AWS profile {} leads to no keys", quoted_text(profiles.name)));
    return keys.value_or(Keys());
}

}  // namespace cudac::aws
