"""Real servers, each in a temporary directory and on the loopback address alone."""

import contextlib
import socket
import subprocess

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


@contextlib.contextmanager
def nginx(directory, rules="", tls=False):
    port = free_port()
    (directory / "data").mkdir(parents=True, exist_ok=True)
    if tls:
        subprocess.run(
            [
                need("openssl"),
                *"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem".split(),
            ],
            cwd=directory,
            capture_output=True,
            check=True,
        )
        rules += "ssl_certificate cert.pem; ssl_certificate_key key.pem;"
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(f"""daemon off; master_process off; pid pid; events {{}}
        http {{ access_log access.log; {temporary} client_max_body_size 0;
            server {{ listen 127.0.0.1:{port} {"ssl" * tls}; root data; dav_methods PUT; create_full_put_path on; {rules} }} }}""")
    with running([need("nginx"), "-e", "error.log", "-p", directory, "-c", "nginx.conf"], port):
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
