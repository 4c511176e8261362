#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Drives the Chromium that browser_start of lab.sh has started, by its DevTools protocol.

    browser.py picture FILE WIDTH PNG   photographs the whole of a report
    browser.py usable FILE              prints the seconds until its map is drawn and a search is answered
"""
import base64
import json
import os
import select
import sys
import time

# The limit only ends a test that has already failed.
PATIENCE = int(os.environ.get("PATIENCE", 60))
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40, "/": 191}


class Page:
    """A tab. Leaving it fails if the page has thrown an exception, or broken its own policy."""

    def __init__(self, width=1280, dark=False, touch=False):
        self.out, self.back = (os.open(f"{os.environ['LAB']}/browser.{name}", os.O_RDWR) for name in ("to", "from"))
        self.unread, self.errors, self.session = b"", [], None
        self.serial = time.monotonic_ns() // 1000 % 2**30
        self.target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        self.touch = touch
        for domain in "Page", "Runtime", "Log":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setScrollbarsHidden", hidden=True)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=844, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setTouchEmulationEnabled", enabled=touch)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.session = None
        self.call("Target.closeTarget", targetId=self.target)
        assert kind or not self.errors, self.errors
        if self.errors:
            print(self.errors, file=sys.stderr)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.back], [], [], PATIENCE)[0], "the browser does not answer"
            self.unread += os.read(self.back, 1 << 20)
        message, self.unread = self.unread.split(b"\0", 1)
        # The last user of the FIFO may have read half of one.
        try:
            return json.loads(message)
        except ValueError:
            return {}

    def call(self, method, **params):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **({"sessionId": self.session} if self.session else {})}
        os.write(self.out, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.serial:
            entry = message.get("params", {}).get("entry", {})
            if message.get("sessionId") == self.session and (
                    message.get("method") == "Runtime.exceptionThrown" or entry.get("source") == "security"):
                self.errors.append(message["params"])
        if "error" in message:
            raise RuntimeError(method, message["error"])
        return message["result"]

    def value(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, (script, reply)
        return reply["result"].get("value")

    def holds(self, script):
        try:
            return self.value(f"Boolean({script})")
        except RuntimeError:
            # The page is between two documents.
            return False

    def until(self, script):
        give_up = time.monotonic() + PATIENCE
        while not self.holds(script):
            assert time.monotonic() < give_up, f"gave up waiting for {script}, in: {self.text('body')[:1500]}"
            time.sleep(0.03)

    def open(self, address):
        self.call("Page.navigate", url=address if "://" in address else f"file://{address}")
        self.until("location.href !== 'about:blank' && document.readyState === 'complete'")

    def reload(self):
        self.value("window.isOld = true")
        self.call("Page.reload")
        self.until("!window.isOld && document.readyState === 'complete'")

    def text(self, selector):
        """What can be seen of each such element, with single spaces."""
        return " ".join(self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(e => e.getClientRects().length).map(e => e.innerText).join(" ")""").split())

    def says(self, selector, words):
        self.until(f"document.querySelector({json.dumps(selector)}).innerText.includes({json.dumps(words)})")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r", "/": "/"}.get(key, "")
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=KEY_CODES[key])
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=KEY_CODES[key])

    def search(self, words):
        self.value("document.getElementById('search').focus(); document.getElementById('search').select()")
        self.call("Input.insertText", text=words)

    def point_at(self, selector, across=0.5, down=0.5):
        """Clicks, or on a touch screen taps, at those shares of the element's width and height."""
        x, y = self.value(f"""(e => {{
            e.scrollIntoView({{ block: "center" }});
            const box = e.getClientRects()[0];
            return [box.left + box.width * {across}, box.top + box.height * {down}];
        }})(document.querySelector({json.dumps(selector)}))""")
        if self.touch:
            self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
            self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
            return
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def save(self, path, method, **params):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call(method, **params)["data"]))

    def picture(self, path):
        width, height = self.value("[innerWidth, document.documentElement.scrollHeight]")
        self.save(path, "Page.captureScreenshot", captureBeyondViewport=True,
                  clip={"x": 0, "y": 0, "width": width, "height": height, "scale": 1})


def picture(file, width, path):
    with Page(int(width)) as page:
        page.open(file)
        page.picture(path)


def usable(file):
    with Page() as page:
        page.open(file)
        page.until("document.querySelector('[data-board]')")
        page.search("host1")
        page.says("#results", "leaf0:2")
        print(page.value("new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"))


if __name__ == "__main__":
    {"picture": picture, "usable": usable}[sys.argv[1]](*sys.argv[2:])
