"""A command in a pseudo-terminal, and what a person would see there."""

import os
import pty
import re
import select
import signal
import subprocess
import time


class Terminal:
    def __init__(self, project, *command, env=None):
        self.screen, device = pty.openpty()
        self.bytes, self.seen = b"", 0
        options = project.options(env={"TERM": "xterm", **(env or {})})
        self.process = subprocess.Popen(
            command, stdin=device, stdout=device, stderr=device, start_new_session=True, **options
        )
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.screen)

    @property
    def raw(self):
        return self.bytes.decode(errors="replace").replace("\r\n", "\n")

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;]*[mK]", "", self.raw)

    def read(self, seconds):
        """False once nothing holds the terminal any more."""
        try:
            if select.select([self.screen], [], [], seconds)[0]:
                self.bytes += os.read(self.screen, 65536)
        except OSError:
            return False
        return True

    def expect(self, text, seconds=120):
        """Waits for the text, and returns all that came since the last call, up to its end."""
        deadline = time.monotonic() + seconds
        while (at := self.text.find(text, self.seen)) < 0:
            assert self.read(0.1) and time.monotonic() < deadline, f"no {text!r} in:\n{self.text}"
        start, self.seen = self.seen, at + len(text)
        return self.text[start : self.seen]

    def finish(self):
        while self.read(1):
            pass
        return self.process.wait()

    def interrupt(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.finish()


def shown(project, *command, env=None):
    with Terminal(project, *command, env=env) as terminal:
        terminal.finish()
        return terminal.raw


def styled_characters(raw):
    """Each visible character with its attributes. The front end is of two minds about quotation marks."""
    characters, attributes = [], frozenset()
    for code, character in re.findall(r"\x1b\[([\d;]*m|K)|(.)", raw, re.DOTALL):
        if code.endswith("m"):
            numbers = {int(number or 0) for number in code[:-1].split(";")}
            attributes = frozenset() if 0 in numbers else attributes | numbers
        elif character and character not in ' "':
            characters.append((character, sorted(attributes) if character != "\n" else []))
    return characters
