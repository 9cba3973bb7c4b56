"""A cache shared through real nginx and Redis, and what happens when they fail."""

import shutil
import socket
import threading

import pytest
import servers
from project import KERNEL, heavy_kernels

SECRET = "s3cr3t-token"


def warnings(report):
    return [each["message"] for each in report["diagnostics"] if each["severity"] == "warning"]


def compiled_nothing(report):
    """On a busy machine even a local server can seem distant, and a stage as short as the link is then not shared."""
    return report.kinds("ran") <= {"link"} and "host_compile" in report.kinds("cached")


@pytest.mark.parametrize("server", [servers.nginx, servers.redis, servers.folder])
def test_sources_and_stages_are_shared(tmp_path, checkouts, server):
    # Half a second is long enough to be shared, however distant the server seems.
    slow_link = (
        "-ccbin",
        checkouts("tools", "").script("g++", 'case "$*" in *-lcudart*) sleep 0.5;; esac\nexec g++ "$@"'),
    )
    with server(tmp_path / "server") as url:
        first, second, third = (checkouts(name, url, "k.cu") for name in ("first", "second", "third"))
        for checkout in (first, second, third):
            # ptxas then takes long enough to be shared, however distant the server seems.
            checkout.write("k.cu", heavy_kernels(2) + KERNEL)
        built = first.build("k.cu", *slow_link)
        shutil.rmtree(first.top)
        report = second.build("k.cu", *slow_link)
        assert report.result == "hit" and (report["outputs"], warnings(report)) == (built["outputs"], [])
        third.edit("k.cu", "42", "43")
        assert "ptxas" in third.build("k.cu", *slow_link).kinds("cached")
        assert third.call("k.so") == 43
    report = second.build("k.cu", *slow_link)
    assert report.result == "hit" and not warnings(report)


def test_read_only_mode_writes_nothing(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server") as url:
        checkouts("job", url).build("k.c", "--set", "cache.remote_read_only=true")
    log = (tmp_path / "server/access.log").read_text()
    assert "GET" in log and "PUT" not in log


def test_certificates_are_verified(tmp_path, checkouts):
    with servers.nginx(tmp_path / "server", tls=True) as url:
        assert "certificate" in warnings(checkouts("wary", url).build("k.c"))[0]
        trust = {"SSL_CERT_FILE": str(tmp_path / "server/cert.pem")}
        assert [compiled_nothing(checkouts(name, url).build("k.c", env=trust)) for name in "ab"] == [False, True]


@pytest.mark.parametrize(
    "server, option",
    [
        (servers.nginx, [f'if ($http_authorization != "Bearer {SECRET}") {{ return 401; }}']),
        (servers.redis, ["--requirepass", SECRET]),
    ],
)
def test_the_token_reaches_the_server_and_nothing_else(tmp_path, checkouts, server, option):
    (tmp_path / "token").write_text(SECRET + "\r\n")
    with server(tmp_path / "server", *option) as url:
        first, second = checkouts("first", url), checkouts("second", url)
        refused = first.build("k.c", env={"CUDAC_REMOTE_TOKEN": "wrong-" + SECRET})
        assert len(warnings(refused)) == 1 and SECRET not in str(refused) + refused.stderr
        first.cudac("cache", "clear")
        first.build("k.c", env={"CUDAC_REMOTE_TOKEN": SECRET})
        assert compiled_nothing(second.build("k.c", env={"CUDAC_REMOTE_TOKEN_FILE": str(tmp_path / "token")}))
        spy = second.script("spy-gcc", 'env >&2\nexec gcc "$@"')
        seen = second.build("k.c", "--flags", f"-ccbin {spy}", env={"CUDAC_REMOTE_TOKEN": SECRET}).stderr
        assert "PATH=" in seen and SECRET not in seen


@pytest.mark.parametrize(
    "server, option, message",
    [
        (servers.nginx, ["return 500;"], "500"),
        (servers.nginx, ["client_max_body_size 200;"], "client_max_body_size"),
        (servers.redis, ["--maxmemory", "1"], "OOM"),
    ],
)
def test_a_failing_or_full_server_costs_one_warning(tmp_path, checkouts, server, option, message):
    with server(tmp_path / "server", *option) as url:
        project = checkouts("job", url)
        (warning,) = warnings(project.build("k.c"))
    assert message in warning and project.call("k.so") == 42


@pytest.mark.parametrize("scheme", ["http", "redis"])
@pytest.mark.parametrize("fault", ["refused", "hung", "cut"])
def test_a_broken_server_is_given_up_and_only_a_dropped_connection_is_retried(checkouts, scheme, fault):
    connections = []

    def serve():
        while True:
            try:
                connections.append(connection := listener.accept()[0])
            except OSError:
                return
            if fault == "cut":
                connection.recv(4096)
                connection.sendall(
                    b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncudac" if scheme == "http" else b"$99\r\ncudac"
                )
                connection.close()

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if fault != "refused":
            listener.listen()
            threading.Thread(target=serve, daemon=True).start()
        project = checkouts("job", f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        project.write("other.c", "int other;")
        assert len(warnings(project.build("k.c", "other.c", "--set", "cache.remote_timeout=1"))) == 1
        assert not warnings(project.build("other.c"))
    assert len(connections) == {"refused": 0, "hung": 1, "cut": 3}[fault] and project.call("k.so") == 42


@pytest.mark.parametrize("damage", ["cut", "swapped"])
def test_a_wrong_entry_is_never_used_and_is_replaced(tmp_path, checkouts, damage):
    with servers.nginx(tmp_path / "server") as url:

        def build(name):
            checkout = checkouts(name, url)
            checkout.write("other.c", "int other;")
            return checkout.build("k.c", "other.c")

        expected = build("first")["outputs"]
        files = sorted((tmp_path / "server/data").rglob("*.f"))
        contents = [file.read_bytes() for file in files]
        header = contents[0].index(b"\n")
        for file, own, other in zip(files, contents, contents[1:] + contents[:1]):
            file.write_bytes(own[:-9] if damage == "cut" else own[:header] + other[header:])
        report = build("second")
        assert (report["outputs"], report.result, len(warnings(report))) == (expected, "miss", 1)
        assert compiled_nothing(build("third"))
