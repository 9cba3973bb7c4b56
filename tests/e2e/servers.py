"""Real servers, each in a temporary directory and on the loopback address alone."""

import contextlib
import http.client
import http.server
import os
import socket
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

import pytest
from project import need, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, port, **options):
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        wait_until(lambda: answers(port), 10)
        yield server
    finally:
        server.kill()
        server.wait()


def make_certificate(directory):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([need("openssl"), *request.split()], cwd=directory, capture_output=True, check=True)


@contextlib.contextmanager
def nginx(directory, rules="", tls=False):
    program = need("nginx")
    port = free_port()
    (directory / "data").mkdir(parents=True, exist_ok=True)
    if tls:
        make_certificate(directory)
        rules += "ssl_certificate cert.pem; ssl_certificate_key key.pem;"
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(f"""daemon off; master_process off; pid pid; events {{}}
        http {{ access_log access.log; {temporary} client_max_body_size 0;
            server {{ listen 127.0.0.1:{port} {"ssl" * tls}; root data; dav_methods PUT; create_full_put_path on; {rules} }} }}""")
    with running([program, "-e", "error.log", "-p", directory, "-c", "nginx.conf"], port):
        yield f"http{'s' * tls}://127.0.0.1:{port}/team"


@contextlib.contextmanager
def redis(directory, *options):
    port = free_port()
    directory.mkdir(exist_ok=True)
    with running(
        [need("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options], port, cwd=directory
    ):
        yield f"redis://127.0.0.1:{port}/1"


@contextlib.contextmanager
def folder(directory):
    yield f"file://{directory}"


@contextlib.contextmanager
def redis_with_tls(directory):
    program = need("redis-server")
    port = free_port()
    directory.mkdir()
    make_certificate(directory)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no"
    with running([program, *options.split()], port, cwd=directory):
        yield f"rediss://127.0.0.1:{port}"


S3_KEYS = {"AWS_ACCESS_KEY_ID": "builder", "AWS_SECRET_ACCESS_KEY": "s3cr3t/of+the-builder"}


def s3_request(url, *options, service="s3"):
    signing = ["--aws-sigv4", f"aws:amz:us-east-1:{service}", "-u", ":".join(S3_KEYS.values())]
    return subprocess.run(
        [need("curl"), "-sf", "--noproxy", "*", *signing, *options, url], capture_output=True, text=True
    )


@contextlib.contextmanager
def minio(directory):
    """Yields the endpoint of an S3 server with the bucket `team`."""
    port = free_port()
    user, password = S3_KEYS.values()
    env = {
        **os.environ,
        "HOME": str(directory.parent),
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CI_CD": "on",
    }
    with running([need("minio"), "server", "--address", f"127.0.0.1:{port}", directory], port, env=env):
        endpoint = f"http://127.0.0.1:{port}"
        wait_until(lambda: s3_request(f"{endpoint}/team", "-X", "PUT").returncode == 0, 30)
        yield endpoint


@contextlib.contextmanager
def proxy(url, fault=lambda request: None, delay=0):
    """Stands before a real server. `fault` may return a status with headers, or "drop", in place of its answer."""
    target = urllib.parse.urlsplit(url)

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            time.sleep(delay)
            answer, content = fault(self), b""
            if answer == "drop":
                self.close_connection = True
                return
            if answer is None:
                with contextlib.closing(http.client.HTTPConnection(target.netloc)) as server:
                    server.request(
                        self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"}
                    )
                    response = server.getresponse()
                    answer, content = (response.status, {}), response.read()
            self.send_response(answer[0])
            for header in {**answer[1], "Content-Length": len(content)}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_PUT = do_MKCOL = do_HEAD = forward

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            """cudac hangs up on requests that it no longer needs."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{target.path}"
        finally:
            server.shutdown()


def with_privilege_separation(directory):
    """Root's sshd needs an account and an empty folder to drop into. This prefix gives it the account in private."""
    if os.geteuid() != 0:
        return []
    for empty in ("/run/sshd", "/var/empty"):  # Debian's, and conda-forge's.
        os.makedirs(empty, exist_ok=True)
    accounts = Path("/etc/passwd").read_text()
    if "\nsshd:" in accounts:
        return []
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("root's sshd needs the account sshd, or a mount namespace; run the tests as another user")
    (directory / "passwd").write_text(accounts + "sshd:x:65534:65534::/var/empty:/usr/sbin/nologin\n")
    return ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', directory / "passwd"]


@contextlib.contextmanager
def sshd(directory):
    """Yields an ssh command line. The server has a banner, and its sessions print a greeting."""
    program = need("sshd")
    port = free_port()
    directory.mkdir()
    for key in ("host", "user"):
        subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", directory / key], check=True)
    (directory / "banner").write_text("Authorised use only\n")
    options = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": directory / "host",
        "AuthorizedKeysFile": directory / "user.pub",
        "Banner": directory / "banner",
        "StrictModes": "no",
        "PidFile": "none",
        "PasswordAuthentication": "no",
        "SetEnv": f"HOME={directory}",
        "ForceCommand": 'echo Welcome; eval "$SSH_ORIGINAL_COMMAND"',
    }
    (directory / "config").write_text("".join(f"{name} {value}\n" for name, value in options.items()))
    with running([*with_privilege_separation(directory), program, "-D", "-f", directory / "config"], port):
        yield f"ssh -F none -p {port} -i {directory}/user -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 127.0.0.1"
