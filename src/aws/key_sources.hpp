// The servers and programs that hand out temporary keys. Each function throws Failure, with no secret in its message.
#pragma once

#include <functional>
#include <stop_token>

#include "aws/profiles.hpp"
#include "aws/signature.hpp"

namespace cudac::aws {

struct Response {
    long status = 0;
    std::string body;
};

/// All that finding keys may use besides the profiles.
struct World {
    std::function<Response(const Request&)> send;
    std::int64_t now_s = 0;
    /// Where temporary keys are kept for the other processes of a build; empty to keep none.
    std::string directory = {};
    std::stop_token stop = {};
};

/// `role` has the keys of a profile: role_arn, role_session_name and so on.
Keys assume_role(const Section& role, const Keys& source, const Profiles& profiles, const World& world);
Keys assume_role_with_web_identity(const Section& role, const Profiles& profiles, const World& world);

/// The command prints them as JSON, as a credential_process does.
Keys keys_from_command(const Words& command, const os::Environment& environment, const World& world);

/// Nothing unless a variable names the container's address for them.
std::optional<Keys> keys_of_container(const Profiles& profiles, const World& world);

/// From an EC2 instance's metadata address.
Keys keys_of_instance(const Profiles& profiles, const World& world);

}  // namespace cudac::aws
