"""A checkout's cudac.ini is code: it can name programs and servers."""

import servers

SECRET = "s3cr3t-token"


def test_the_checkouts_settings_can_be_ignored_but_not_by_the_checkout(project):
    project.write("k.c", "int x;")
    project.script("theirs/bin/nvcc", f'touch {project.dir}/ran; exec {project.toolchain.nvcc} "$@"')
    project.write("cudac.ini", "project_settings = true\n[cuda]\nroot = theirs")
    project.write(project.top / "home/.config/cudac/cudac.ini", "project_settings = false")
    project.cudac("build", "k.c", "--dry-run")
    assert not (project.dir / "ran").exists()
    assert (
        "project_settings is ignored"
        in project.cudac("build", "k.c", "--dry-run", env={"CUDAC_PROJECT_SETTINGS": "on"}).stderr
    )
    assert (project.dir / "ran").exists()
    project.write("cudac.ini", "not a settings file \0")
    project.cudac("config")


def test_a_token_for_a_host_that_only_the_checkout_names(project):
    rule = f'if ($http_authorization != "Bearer {SECRET}") {{ return 401; }}'
    with servers.nginx(project.top / "server", rule) as url:
        project.write("cudac.ini", f"[cache]\nremote = {url}")
        project.env["CUDAC_REMOTE_TOKEN"] = SECRET

        def messages(number, **env):
            project.write("k.c", f"int x = {number};")
            return project.launch("-c", "k.c", env=env).stderr

        assert messages(1, CUDAC_REMOTE_TOKEN_HOST="127.0.0.1") == ""
        assert messages(2, CUDAC_CACHE_REMOTE=url) == ""
        first = messages(3)
        assert first.count("\n") == 1 and "only this checkout" in first and SECRET not in first
        assert messages(4) == ""
        withheld = messages(5, CUDAC_REMOTE_TOKEN_HOST="localhost")
        assert "the token is not sent to 127.0.0.1" in withheld and "401" in withheld
