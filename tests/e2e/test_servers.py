"""S3, Redis with TLS and bazel-remote's layout, and servers that are slow or flaky."""

import json
import re
import time

import pytest
import servers
from project import CUDAC, KERNEL, ROOT, heavy_kernels, need, wait_until
from servers import S3_KEYS
from test_shared_cache import SECRET, compiled_nothing, warnings


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("s3") / "data") as endpoint:
        yield endpoint


def is_shared(checkouts, url, writer=None, reader=None):
    first, second = checkouts("first", url).build("k.c", env=writer), checkouts("second", url).build("k.c", env=reader)
    assert warnings(first) + warnings(second) == []
    return first.result == "miss" and compiled_nothing(second)


@pytest.mark.xdist_group("s3")
def test_s3_with_keys_from_variables_and_from_a_profile(tmp_path, checkouts, s3):
    key, secret = S3_KEYS.values()
    (tmp_path / "credentials").write_text(
        f"\ufeff[ci]\r\naws_access_key_id = {key}\r\naws_secret_access_key={secret}\r\n"
    )
    (tmp_path / "config").write_text(
        f"[default]\nregion = none\n[profile ci]\ns3 =\n  multipart_threshold = 64MB\nendpoint_url = {s3}\n"
    )
    profile = {
        "AWS_PROFILE": "ci",
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials"),
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
    }
    assert is_shared(checkouts, "s3://team/a prefix/", {**S3_KEYS, "AWS_ENDPOINT_URL": s3}, profile)


@pytest.mark.xdist_group("s3")
def test_s3_with_a_session_token_and_anonymous_reading(checkouts, s3):
    answer = servers.s3_request(s3 + "/", "-d", "Action=AssumeRole&Version=2011-06-15", service="sts").stdout
    names = {
        "AWS_ACCESS_KEY_ID": "AccessKeyId",
        "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
        "AWS_SESSION_TOKEN": "SessionToken",
    }
    session = {name: re.search(f"<{tag}>(.*?)<", answer)[1] for name, tag in names.items()}
    reading = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::team/public/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [reading]})
    assert (
        servers.s3_request(
            f"{s3}/team?policy=", "-X", "PUT", "-d", policy, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"
        ).returncode
        == 0
    )
    endpoint = {"AWS_ENDPOINT_URL": s3}
    assert is_shared(
        checkouts, "s3://team/public", {**session, **endpoint}, {**endpoint, "CUDAC_CACHE_REMOTE_READ_ONLY": "1"}
    )


@pytest.mark.xdist_group("s3")
@pytest.mark.parametrize(
    "bucket, secret, message", [("team", SECRET, "SignatureDoesNotMatch"), ("none", None, "NoSuchBucket")]
)
def test_what_s3_refuses_is_named_and_no_secret_is(checkouts, s3, bucket, secret, message):
    project = checkouts("job", f"s3://{bucket}")
    secret = secret or S3_KEYS["AWS_SECRET_ACCESS_KEY"]
    project.env.update(S3_KEYS, AWS_ENDPOINT_URL=s3, AWS_SECRET_ACCESS_KEY=secret, CUDAC_LOG_FILE="log")
    report = project.build("k.c")
    assert message in warnings(report)[0] and secret not in f"{report}{report.stderr}{project.read('log')}"


def test_redis_with_tls(tmp_path, checkouts):
    with servers.redis_with_tls(tmp_path / "server") as url:
        assert "certificate" in warnings(checkouts("wary", url).build("k.c"))[0]
        trust = {"SSL_CERT_FILE": str(tmp_path / "server/cert.pem")}
        assert is_shared(checkouts, url, trust, trust)


def test_redis_that_closes_idle_connections_or_takes_no_writes(tmp_path, checkouts):
    slow = checkouts("tools", "").script("g++", 'case "$*" in *k.c*) sleep 2.5;; esac\nexec g++ "$@"')
    with servers.redis(tmp_path / "server", "--timeout", "1") as url:
        assert not warnings(checkouts("first", url).build("k.c", "-ccbin", slow))
        second = checkouts("second", url)
        second.run(need("redis-cli"), "-u", url, "config", "set", "min-replicas-to-write", "1")
        assert "NOREPLICAS" in warnings(second.build("k.c", "-DOTHER"))[0]
        assert compiled_nothing(second.build("k.c", "-ccbin", slow))


def test_bazel_remotes_layout(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server", 'if ($uri !~ "^/team/ac/[0-9a-f]{64}$") { return 400; }') as url:
        assert is_shared(checkouts, "bazel+" + url)


def test_webdav_that_needs_its_folders_made(tmp_path, checkouts):
    def as_the_standard_says(request):
        is_orphan = not (tmp_path / "server/data" / request.path.strip("/")).parent.exists()
        return (409, {}) if request.command == "PUT" and is_orphan else None

    with servers.nginx(tmp_path / "server", "location / { dav_methods PUT MKCOL; create_full_put_path off; }") as real:
        with servers.proxy(real, as_the_standard_says) as url:
            assert is_shared(checkouts, url)


def test_a_signed_address_and_403_for_a_missing_key(tmp_path, checkouts):
    rules = f'if ($arg_sig != "{SECRET}") {{ return 401; }} set $case $request_method; '
    rules += 'if (!-f $request_filename) { set $case "${case}none"; } if ($case = GETnone) { return 403; }'
    with servers.nginx(tmp_path / "server", rules) as url:
        assert is_shared(checkouts, f"{url}?sig={SECRET}")
        project = checkouts("third", "")
        project.build("k.c", "-DA")
        setting = ["--set", f"cache.remote={url}?sig=wrong-{SECRET}", "--set", "log.file=log"]
        report = project.build("k.c", "-DB", "--explain", *setting)
        said = f"{report}{report.stderr}{project.read('log')}{project.cudac('config', *setting).stdout}"
        assert "401" in warnings(report)[0] and SECRET not in said


@pytest.mark.parametrize("answer", [(503, {}), (429, {}), "drop"], ids=str)
def test_a_request_that_fails_once_is_tried_again(tmp_path, checkouts, answer):
    seen = set()

    def first_time(request):
        if (request.command, request.path) not in seen:
            seen.add((request.command, request.path))
            return answer

    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, first_time) as url:
        assert is_shared(checkouts, url)


@pytest.mark.parametrize("kind", ["token", "s3"])
def test_a_redirect_is_followed_without_the_credentials(tmp_path, checkouts, kind):
    here, there = [], []
    with (
        servers.nginx(tmp_path / "server") as real,
        servers.proxy(real, lambda request: there.append(str(request.headers))) as other,
    ):

        def redirect(request):
            here.append(str(request.headers))
            return 307, {"Location": other.removesuffix("/team") + request.path}

        with servers.proxy(real, redirect) as url:
            env = {
                "CUDAC_REMOTE_TOKEN": SECRET,
                **S3_KEYS,
                "AWS_SESSION_TOKEN": SECRET,
                "AWS_ENDPOINT_URL": url.removesuffix("/team"),
            }
            assert is_shared(checkouts, "s3://team" if kind == "s3" else url, env, env)
    assert (
        all(SECRET in each for each in here)
        and there
        and not any(SECRET in each or "Authorization" in each for each in there)
    )


def test_a_slow_server_is_not_waited_for_and_flush_sends_the_rest(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server") as real:
        with servers.proxy(real, lambda request: time.sleep(60) if request.command == "PUT" else None) as url:
            project = checkouts("first", url)
            (warning,) = warnings(project.build("k.c", "--set", "cache.remote_timeout=3"))
            assert "cudac cache flush" in warning
        project.env["CUDAC_CACHE_REMOTE"] = real
        assert json.loads(project.cudac("cache", "flush", "--json").stdout)["sent_results"] > 0
        assert compiled_nothing(checkouts("second", real).build("k.c"))


def test_a_link_is_shared_if_it_takes_long(tmp_path, checkouts):
    slow = checkouts("tools", "").script("g++", 'case "$*" in *-shared*) sleep 3;; esac\nexec g++ "$@"')
    with servers.nginx(tmp_path / "server") as url:
        first, second = (checkouts(name, url).build("k.c", "-ccbin", slow) for name in ("first", "second"))
        assert "link" in first.kinds("ran") & second.kinds("cached") and first["outputs"] == second["outputs"]


@pytest.mark.real_headers
def test_a_late_answer_still_saves_a_long_stage(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, delay=0.05) as url:
        first, second = checkouts("first", url, "k.cu"), checkouts("second", url, "k.cu")
        # cicc cannot be stopped once it has handed on its stub, so its front end must outlast the answer.
        slow = "".join(f"inline int slow{n}(int v) {{ return v * {n}; }}\n" for n in range(40_000))
        first.write("k.cu", slow + heavy_kernels(4) + KERNEL)
        second.write("k.cu", slow + heavy_kernels(4) + KERNEL + "// a remark")
        first.build("k.cu", "-c")
        assert "cicc" in second.build("k.cu", "-c").kinds("cached")


@pytest.mark.real_headers
def test_the_preprocessor_runs_beside_a_distant_lookup(tmp_path, checkouts):
    project = checkouts("first", "", "k.cu")
    log = project.dir / "log"

    def after_the_preprocessor_has_started(_):
        wait_until(lambda: "preprocess k.cu starts" in log.read_text())

    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, after_the_preprocessor_has_started) as url:
        project.env.update(CUDAC_CACHE_REMOTE=url, CUDAC_CACHE_REMOTE_TIMEOUT="600", CUDAC_LOG_FILE="log")
        report = project.build("k.cu", "-c")
        assert report.result == "miss" and not warnings(report)
        assert log.read_text().index("preprocess k.cu starts") < log.read_text().index("lookup of source k.cu")


@pytest.mark.real_headers
def test_a_hit_from_a_distant_server_shows_nothing_of_the_early_preprocessor(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, delay=0.4) as url:
        seen = []
        for name in ("first", "second"):
            project = checkouts(name, url, "k.cu")
            project.write("k.cu", "#warning remark\n__global__ void k() {}\n")
            project.env.update(CUDAC_LOG_FILE="log", CUDAC_CACHE_REMOTE_TIMEOUT="60")
            seen.append((project.cudac("nvcc", "-c", "k.cu").stderr, project.read("k.o")))
        assert seen[0] == seen[1] and "remark" in seen[0][0]
        log = project.read("log").decode()
        assert "hit in the shared cache" in log and "preprocess k.cu starts" in log and "cicc" not in log


@pytest.mark.parametrize("taker", ["exec", "call"])
def test_only_the_last_process_of_a_build_waits_for_its_uploads(tmp_path, checkouts, taker):
    first = checkouts("first", "")
    returned = first.dir / "returned"

    def lose_early_uploads(request):
        if request.command == "PUT" and not returned.exists():
            wait_until(returned.exists)
            return "drop"

    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, lose_early_uploads, delay=0.05) as url:
        first.env.update(CUDAC_CACHE_REMOTE=url, CUDAC_CACHE_REMOTE_TIMEOUT="600")
        build = f"timeout 50 {CUDAC} gcc -c k.c && touch returned"
        if taker == "exec":
            first.cudac("exec", "--", "sh", "-c", build)
        else:
            first.write("slow.c", '#include "pipe"')
            first.run("mkfifo", "pipe")
            first.run("sh", "-c", f"{CUDAC} gcc -c slow.c & exec 3>pipe; {build}; exec 3>&-; wait")
        assert returned.exists() and not list(first.cache.glob("v1/unsent/*"))
        second = checkouts("second", real)
        second.cudac("gcc", "-c", "k.c", env={"CUDAC_LOG_FILE": "log"})
        assert b"hit in the shared cache" in second.read("log")


def test_exec_says_so_when_it_cannot_send_what_it_was_handed(tmp_path, checkouts):
    project = checkouts("first", "")
    returned = project.dir / "returned"
    is_down = [True]

    def refuse_uploads(request):
        if request.command == "PUT" and is_down:
            wait_until(returned.exists)
            return 403, {}

    with servers.nginx(tmp_path / "server") as real, servers.proxy(real, refuse_uploads, delay=0.05) as url:
        project.env.update(CUDAC_CACHE_REMOTE=url, CUDAC_CACHE_REMOTE_TIMEOUT="600")
        done = project.cudac("exec", "--", "sh", "-c", f"timeout 50 {CUDAC} gcc -c k.c && touch returned")
        assert "warning: the shared cache" in done.stderr
        is_down.clear()
        assert json.loads(project.cudac("cache", "flush", "--json").stdout)["sent_results"] == 1


def test_the_s3_workflow(project):
    project.run(need("actionlint"), ROOT / "examples/ci/s3.yml")
