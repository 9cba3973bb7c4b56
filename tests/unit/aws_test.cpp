// These open no socket. tests/e2e/test_aws.py compares the rest with boto3.
#include "aws/credential_chain.hpp"
#include "aws/endpoints.hpp"
#include "os/scratch.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

aws::Profiles profiles_of(const std::string& config, std::map<std::string, std::string> variables = {}) {
    const os::TemporaryDirectory home("");
    os::write_file(home.path() + "/config", config);
    variables.insert({{"HOME", home.path()}, {"AWS_CONFIG_FILE", "$HOME/config"}, {"BOTO_CONFIG", "~/none"}});
    return aws::Profiles({variables});
}

}  // namespace

TEST_CASE("a bucket at Amazon has boto3's address") {
    const auto url = [](const char* address, const std::string& config) {
        return aws::bucket_url(address, profiles_of("[default]\nregion = eu-west-1\n" + config));
    };
    CHECK(url("s3://team/a b", "") == "https://team.s3.eu-west-1.amazonaws.com/a%20b");
    CHECK(url("s3://a.team/p", "") == "https://s3.eu-west-1.amazonaws.com/a.team/p");
    CHECK(url("s3://team", "s3 =\n  addressing_style = path") == "https://s3.eu-west-1.amazonaws.com/team");
    CHECK(url("s3://team", "s3 =\n  use_accelerate_endpoint = true") == "https://team.s3-accelerate.amazonaws.com");
    CHECK(url("s3://team", "use_fips_endpoint = true\nuse_dualstack_endpoint = True") ==
          "https://team.s3-fips.dualstack.eu-west-1.amazonaws.com");
    CHECK_THAT(error_of([&] { url("s3://team@host/", ""); }), Mentions("bucket's name"));
    CHECK_THAT(error_of([] { aws::bucket_url("s3://team", profiles_of("[default]\nregion = a/b")); }),
               Mentions("region"));
}

TEST_CASE("a fault in AWS's files is named by its line, which is not quoted") {
    const auto message = error_of([] { aws::read_sections("[default]\n\nsecret\n", "credentials"); });
    CHECK(message == "credentials:3: expected KEY = VALUE or [SECTION]");
}

TEST_CASE("an instance's metadata address is asked only if the user says so") {
    Words asked;
    const aws::World world{[&](const aws::Request& request) {
        asked.push_back(request.method + ' ' + request.url.substr(request.url.find("/latest")));
        const auto* keys =
            R"({"AccessKeyId": "ID", "SecretAccessKey": "s", "Token": "t", "Expiration": "1970-01-02T02:00:01.5+02:00"})";
        return aws::Response{200, request.url.ends_with("/builder") ? keys : "builder"};
    }};
    CHECK(aws::find_keys(profiles_of(""), world).id.empty());
    CHECK(aws::find_keys(profiles_of("[default]\nec2_metadata_service_endpoint = http://127.0.0.1",
                                     {{"AWS_EC2_METADATA_DISABLED", "true"}}),
                         world)
              .id.empty());
    CHECK(asked.empty());

    const auto keys = aws::find_keys(profiles_of("", {{"AWS_EC2_METADATA_DISABLED", "false"}}), world);
    CHECK((keys.id == "ID" && keys.session_token == "t" && keys.expiry_s == 86'401));
    CHECK(asked == Words{"PUT /latest/api/token", "GET /latest/meta-data/iam/security-credentials/",
                         "GET /latest/meta-data/iam/security-credentials/builder"});
}

TEST_CASE("a container's keys do not travel in the clear to another machine") {
    const aws::World world{[](const aws::Request&) -> aws::Response { throw Failure("it was asked"); }};
    for (const auto* url : {"http://keys.invalid/", "http://127.0.0.1.invalid/", "http://127.0.0.1:1@keys.invalid/"}) {
        const auto profiles = profiles_of("", {{"AWS_CONTAINER_CREDENTIALS_FULL_URI", url}});
        CHECK_THAT(error_of([&] { aws::find_keys(profiles, world); }), Mentions("loopback"));
    }
}

}  // namespace cudac
