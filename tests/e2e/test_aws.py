"""On the same files and variables, cudac asks S3 as boto3 does. One mock on the loopback address plays every server."""

import http.server
import json
import os
import re
import sys
import threading
import urllib.parse
from unittest import mock

import pytest

sys.path.insert(0, os.environ.get("TEST_BOTO3", "."))
boto3 = pytest.importorskip("boto3", minversion="1.35")
botocore = pytest.importorskip("botocore")

EXPIRY = "2999-01-01T00:00:00Z"


def secret_of(key):
    return f"hush/{key[::-1]}+"


def keys(key, token=None):
    lines = f"aws_access_key_id = {key}\naws_secret_access_key = {secret_of(key)}\n"
    return lines + (f"aws_session_token = {token}\n" if token else "")


def variables(key):
    return {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret_of(key)}


class Aws(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def signer(self, body):
        """The key, region and token, if botocore works out the same signature."""
        found = re.match(
            r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/(\w+)/aws4_request, SignedHeaders=(\S+), Signature=(\w+)",
            self.headers.get("Authorization", ""),
        )
        if not found:
            return self.headers.get("Authorization")
        key, region, service, names, signature = found.groups()
        assert {name.lower() for name in self.headers if name.lower().startswith("x-amz-")} <= set(names.split(";"))
        url = f"http://{self.headers['Host']}{urllib.parse.urlsplit(self.path).path}"
        headers = {name: self.headers[name] for name in names.split(";")}
        request = botocore.awsrequest.AWSRequest(self.command, url, headers, body)
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        auth = botocore.auth.S3SigV4Auth(botocore.credentials.Credentials(key, secret_of(key)), service, region)
        assert signature == auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
        return key, region, self.headers.get("X-Amz-Security-Token")

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, seen = urllib.parse.urlsplit(self.path).path, self.server.seen
        self.server.traffic += f"{self.path}{self.headers}".encode() + body
        status, page = 200, ""
        if self.command == "POST":
            form = dict(urllib.parse.parse_qsl(body.decode()))
            if form["RoleSessionName"] != "named":
                del form["RoleSessionName"]
            seen.append((path, form, self.signer(body)))
            key, action = form["RoleArn"].split("/")[-1], form["Action"]
            page = f"""<{action}Response><{action}Result><Credentials><AccessKeyId>{key}</AccessKeyId>
                <SecretAccessKey>{secret_of(key)}</SecretAccessKey><SessionToken>of+{key}=</SessionToken>
                <Expiration>{EXPIRY}</Expiration></Credentials></{action}Result></{action}Response>"""
        elif path == "/container":
            seen.append((path, self.headers.get("Authorization")))
            found = {"AccessKeyId": "POD", "SecretAccessKey": secret_of("POD"), "Token": "t", "Expiration": EXPIRY}
            page = json.dumps(found)
        elif self.command == "GET":
            request = (self.headers["Host"], path.partition("/v1/")[0], self.signer(body))
            seen += [request] * (request not in seen)
            status, page = 404, "<Error><Code>NoSuchKey</Code></Error>"
        elif self.server.time_outs:
            self.server.time_outs -= 1
            status, page = 400, "<Error><Code>RequestTimeout</Code></Error>"
        self.send_response(status)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page.encode())

    do_GET = do_PUT = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(project):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Aws) as aws:
        aws.seen, aws.traffic, aws.time_outs, aws.url = [], b"", 0, f"http://127.0.0.1:{aws.server_port}"
        threading.Thread(target=aws.serve_forever, args=(0.01,)).start()
        project.write("a.c", "int x;")
        project.write("identity", "signed.by+the/provider")
        answer = {"Version": 1, "AccessKeyId": "TOOL", "SecretAccessKey": secret_of("TOOL"), "Expiration": EXPIRY}
        project.script("get keys", f"echo \"$1\" >> {project.dir}/calls; echo '{json.dumps(answer)}'")
        project.env = {name: value for name, value in project.env.items() if not name.lower().endswith("_proxy")}
        # Whatever address a fault in either client leads to, only the mock is reached.
        project.env.update(http_proxy=aws.url, https_proxy=aws.url, no_proxy="127.0.0.1", AWS_ENDPOINT_URL=aws.url)
        project.env.update(AWS_EC2_METADATA_DISABLED="true", CUDAC_CACHE_REMOTE="s3://team/a prefix")
        yield aws
        aws.shutdown()


def set_up(project, server, config="", credentials="", **env):
    def filled(text):
        return text.replace("URL/", server.url + "/").replace("DIR/", f"{project.dir}/")

    project.write(project.top / "home/.aws/config", filled(config))
    project.write(project.top / "home/.aws/credentials", filled(credentials))
    project.env.update({name: filled(value) for name, value in env.items()})
    project.env = {name: value for name, value in project.env.items() if value}


def ask_with_boto3(project):
    with mock.patch.dict(os.environ, project.env, clear=True), pytest.raises(Exception) as refusal:
        boto3.Session().client("s3").get_object(Bucket="team", Key="a prefix/v1/entry")
    return type(refusal.value).__name__


ROLE = "role_arn = arn:aws:iam::123456789012:role/"
DEFAULT = {"config": "[default]\nregion = us-west-1\n", "credentials": "[default]\n" + keys("OWN", "token")}
CASES = {
    "variables before the profile": {**DEFAULT, **variables("VARIABLE"), "AWS_DEFAULT_REGION": "eu-west-2"},
    "a named profile takes nothing from the default": {
        "config": DEFAULT["config"] + "endpoint_url = URL/wrong\n[profile ci]\nendpoint_url = URL/right\n",
        "credentials": DEFAULT["credentials"] + "[ci]\n" + keys("CI"),
        "AWS_PROFILE": "ci",
        "AWS_ENDPOINT_URL": "",
    },
    "the syntax of Python's configparser": {
        "config": "# A comment\r\n[DEFAULT]\r\nREGION: eu-north-1\r\n[profile old] (retired)\noutput = json\n"
        f"[profile 'Build Team']\n; more\n{keys('TEAM', 'a #b ;c')}[profile build team]\nregion = none\n",
        "AWS_DEFAULT_PROFILE": "Build Team",
        "AWS_PROFILE": "old",
    },
    "the credentials file before the config file": {
        "config": "[default]\nregion = us-west-1\n" + keys("CONFIG", "token"),
        "credentials": "[default]\nregion = us-west-2\n" + keys("OWN"),
    },
    "a services section, and a bucket in the host's name": {
        "config": "[default]\nservices = own\nendpoint_url = URL/wrong\ns3 =\n  addressing_style = virtual\n"
        "[services own]\ns3 =\n  endpoint_url = http://store.invalid:81\n",
        **variables("VARIABLE"),
        "AWS_ENDPOINT_URL": "",
    },
    "web identity in variables": {
        **DEFAULT,
        "AWS_WEB_IDENTITY_TOKEN_FILE": "DIR/identity",
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/WEB",
        "AWS_ROLE_SESSION_NAME": "named",
        "AWS_ENDPOINT_URL_STS": "URL/",
    },
    "a chain of roles that starts with web identity": {
        "config": f"[default]\nregion = eu-west-1\n{ROLE}SECOND\nsource_profile = first\nexternal_id = a=b\nduration_seconds = 900\n"
        f"[profile first]\n{ROLE}FIRST\nsource_profile = web\n[profile web]\n{ROLE}WEB\nweb_identity_token_file = DIR/identity\n"
    },
    "a role that is its own source": {
        **DEFAULT,
        "config": f"{DEFAULT['config']}{ROLE}SELF\nsource_profile = default\n",
    },
    "credential_process before the config file's keys": {
        "config": f"[default]\ncredential_process = \"DIR/get keys\" '$(id)'\n{keys('CONFIG')}"
    },
    "a container": {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": "URL/container",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": "unused",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "DIR/identity",
    },
    "a role from a container": {
        "config": f"{DEFAULT['config']}{ROLE}TASK\ncredential_source = EcsContainer\n",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": "URL/container",
    },
}
REFUSED = {
    "no AWS profile 'CI'": {"credentials": "[ci]\n" + keys("CI"), "AWS_PROFILE": "CI"},
    "leads to no keys": {**DEFAULT, "config": "[profile reader]\n", "AWS_PROFILE": "reader"},
    "no secret key": {"credentials": "[default]\naws_access_key_id = HALF\n"},
    "credentials:4: this key": {"credentials": "[default]\n" + keys("ONE") + keys("TWO")},
    "its own source": {
        "config": f"[default]\n{ROLE}A\nsource_profile = b\n[profile b]\n{ROLE}B\nsource_profile = default\n"
    },
    "exited with 1": {"config": "[default]\ncredential_process = false\n"},
    "no section [services none]": {"config": "[default]\nservices = none\n", **variables("A"), "AWS_ENDPOINT_URL": ""},
}


@pytest.mark.parametrize("case", CASES)
def test_the_requests_are_boto3s(project, server, case):
    set_up(project, server, **CASES[case])
    assert ask_with_boto3(project) == "NoSuchKey"
    expected, server.seen = server.seen, []
    assert project.cudac("gcc", "-c", "a.c").stderr == ""
    assert server.seen == expected and b"hush" not in server.traffic


@pytest.mark.parametrize("message", REFUSED)
def test_what_boto3_refuses_is_named_and_nothing_is_sent(project, server, message):
    set_up(project, server, **REFUSED[message])
    assert ask_with_boto3(project) != "NoSuchKey"
    said = project.cudac("gcc", "-c", "a.c").stderr
    assert message in said and "hush" not in said and server.traffic == b""


def test_the_calls_of_one_build_ask_for_temporary_keys_once(project, server):
    set_up(project, server, "[default]\ncredential_process = 'DIR/get keys' call\n")
    for flag in ("-O1", "-O2"):
        assert project.cudac("gcc", "-c", "a.c", flag).stderr == ""
    assert project.read("calls") == b"call\n"


def test_single_sign_on_is_left_to_the_aws_program(project, server):
    set_up(project, server, "[default]\nsso_session = work\nsso_account_id = 1\nsso_role_name = reader\n")
    project.script(
        "bin/aws",
        f'test "$*" = "configure export-credentials --format=process --profile=default" && "{project.dir}/get keys"',
    )
    assert project.cudac("gcc", "-c", "a.c", env={"PATH": f"{project.dir}/bin:{project.env['PATH']}"}).stderr == ""
    assert server.seen[0][2][0] == "TOOL"


def test_a_request_that_timed_out_is_sent_again(project, server):
    set_up(project, server, **DEFAULT)
    server.time_outs = 2
    assert project.cudac("gcc", "-c", "a.c").stderr == "" and server.time_outs == 0


def test_an_old_libcurl_signs_too_and_is_never_given_the_secret(project, server):
    library = os.environ.get("TEST_OLD_LIBCURL") or pytest.skip("TEST_OLD_LIBCURL is not set")
    set_up(project, server, **DEFAULT)
    assert project.cudac("gcc", "-c", "a.c", env={"LD_LIBRARY_PATH": library}).stderr == ""
    assert [request[2] for request in server.seen] == [("OWN", "us-west-1", "token")]
    assert b"hush" not in server.traffic and b"Basic" not in server.traffic
