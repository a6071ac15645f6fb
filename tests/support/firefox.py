"""Drives an ordinary Firefox through its Marionette port. Playwright needs a build of its own."""

import json
import subprocess
import time
from contextlib import contextmanager
from socket import create_connection

from support.programs import program

_PATIENCE_SECONDS = 120
_PREFERENCES = {
    "marionette.port": 0,
    # With no names resolved, Firefox reaches only files and 127.0.0.1.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.push.connection.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}
_ENTER = "\ue006"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.send("NewSession", timeouts={"implicit": 1000 * _PATIENCE_SECONDS // 2})

    def send(self, command, **parameters):
        body = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def open(self, url):
        assert url.startswith(("file:///", "http://127.0.0.1:"))
        self.send("Navigate", url=url)

    def find(self, selector):
        """Waits for the element."""
        [element] = self.send("FindElement", using="css selector", value=selector).values()
        return element

    def text(self, selector):
        return self.send("GetElementText", id=self.find(selector))

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=text.replace("\n", _ENTER))

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def _read(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


@contextmanager
def running_firefox(profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen([program("firefox", "firefox-esr"), *flags]) as process:
        try:
            address = ("127.0.0.1", _port(profile / "MarionetteActivePort", process))
            with create_connection(address, _PATIENCE_SECONDS) as link, link.makefile("rwb") as io:
                yield Firefox(io)
        finally:
            process.terminate()


def _port(file, process):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (file.exists() and file.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(file.read_text())
