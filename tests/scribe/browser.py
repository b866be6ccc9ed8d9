"""Chromium, driven over its DevTools pipe."""

import base64
import itertools
import json
import os
import subprocess

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    def __init__(self, program, profile):
        # Chromium reads descriptor 3 and writes 4. Debian starts it from a script that needs the
        # system's tools.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            program,
            *FLAGS,
            *OFFLINE,
        ]
        self._process = subprocess.Popen(
            [*command, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PATH": os.defpath},
        )
        self._ids = itertools.count(1)
        self._session = {}
        self._unread = b""
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.send(f"{domain}.enable")

    def _next(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read1()
            assert data, "Chromium has gone"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        return next(reply for reply in iter(self._next, None) if reply.get("id") == request["id"])[
            "result"
        ]

    def open(self, path, width=1000, scheme="light", height=800, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 600}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.send(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._next()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"][
            "value"
        ]

    def picture(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.stdin.close()  # it quits when its pipe does
        self._process.wait(60)
        self._process.stdout.close()
