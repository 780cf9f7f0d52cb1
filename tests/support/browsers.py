"""A tab in Chromium or in Firefox, with one interface: real input, a script's result, a picture."""

import base64
import io
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

#: Records errors, and what is written on the canvas of labels, which is cleared by each `scale`.
SPY = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...factors) {
  if (this.canvas.id === "labels") window.written = [];
  scale.apply(this, factors);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  const { font, direction } = this;
  const { width } = this.measureText(text);
  if (this.canvas.id === "labels") written.push({ text, x, y, width, font, direction });
  fillText.call(this, text, x, y);
};
"""
WEBDRIVER_KEYS = {
    **{"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c"},
    **{"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"},
}


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"{names[0]} is not on PATH"
    )


class Tab:
    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "The page did not respond."
            time.sleep(0.02)
        return result

    def settle(self):
        self.js("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def each(self, selector, expression):
        return self.js(f"[...document.querySelectorAll({selector!r})].map((it) => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        return "".join(self.texts(selector))

    def boxes(self, selector):
        """Give each element's left, top, right and bottom."""
        boxes = self.each(selector, "it.getBoundingClientRect().toJSON()")
        return np.array([[box[end] for end in ("left", "top", "right", "bottom")] for box in boxes])

    def centres(self, selector):
        return self.boxes(selector).reshape(-1, 2, 2).mean(axis=1)

    def click(self, selector, text=None):
        place = 0 if text is None else self.texts(selector).index(text)
        self.js(
            f"document.querySelectorAll({selector!r})[{place}].scrollIntoView({{block: 'nearest'}})"
        )
        self.drag(self.centres(selector)[place])

    def search(self, text):
        self.js("document.querySelector('input').select()")
        self.js("document.querySelector('input').focus()")
        self.type(text)

    def fill(self, selector, value):
        """Set a field whose keys differ between browsers and locales."""
        events = "['input', 'change'].map((type) => it.dispatchEvent(new Event(type)))"
        self.each(selector, f"(it.value = {value!r}, {events})")

    def picture(self):
        """Give the pixels of the map's points, without what is written on them."""
        self.settle()
        content = base64.b64decode(self.js("points.toDataURL()").partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)

    def dots(self):
        """Give the place in the window and the colour of each dot that touches no other."""
        picture = self.picture()
        blots, n_blots = ndimage.label(picture.min(axis=2) < 255)
        centres = ndimage.center_of_mass(blots > 0, blots, range(1, n_blots + 1))
        ys, xs = np.reshape(centres, (-1, 2)).round().astype(int).T
        return np.column_stack([xs, ys]) + self.boxes("#map")[0, :2], picture[ys, xs]


class Chromium(Tab):
    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)
        self.js, self.type = page.evaluate, page.keyboard.type
        self.downloads = []
        page.on("download", lambda download: self.downloads.append(download))
        page.add_init_script(SPY)

    def open(self, path):
        self.page.goto(path.as_uri())

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def press(self, *keys):
        self.page.keyboard.press("+".join(keys))

    def point(self, at):
        self.page.mouse.move(*map(float, at))

    def drag(self, first, *others):
        self.point(first)
        self.page.mouse.down()
        for at in others:
            self.point(at)
        self.page.mouse.up()

    def scroll(self, at, down):
        self.point(at)
        self.page.mouse.wheel(0, down)

    def touch(self, *paths):
        steps = [[{"x": x, "y": y} for x, y in step] for step in np.swapaxes(paths, 0, 1).tolist()]
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*steps, []], strict=True):
            self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    def downloaded(self):
        self.until(lambda: self.settle() or self.downloads)
        return self.downloads.pop().path().read_bytes()


class Firefox(Tab):
    """Speaks WebDriver BiDi itself, since Playwright needs a Firefox of its own making."""

    def __init__(self, socket, folder):
        self.socket, self.folder, self.ids = socket, folder, count(1)
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("script.addPreloadScript", functionDeclaration=f"() => {{{SPY}}}")

    def call(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def js(self, expression):
        script = f"Promise.resolve({expression}).then((result) => JSON.stringify(result ?? null))"
        target = {"context": self.context}
        reply = self.call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def open(self, path):
        url = path.as_uri()
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.context, viewport=size)

    def act(self, *sources):
        self.call("input.performActions", context=self.context, actions=sources)

    def press(self, *keys):
        values = [WEBDRIVER_KEYS.get(key, key) for key in keys]
        actions = [{"type": kind, "value": v} for kind in ("keyDown", "keyUp") for v in values]
        self.act({"type": "key", "id": "keys", "actions": actions})

    def type(self, text):
        for letter in text:
            self.press(letter)

    def pointer(self, name, kind, path, *, pressed=True):
        actions = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in path]
        if pressed:
            actions.insert(1, {"type": "pointerDown", "button": 0})
            actions.append({"type": "pointerUp", "button": 0})
        source = {"type": "pointer", "id": name, "parameters": {"pointerType": kind}}
        return {**source, "actions": actions}

    def point(self, at):
        self.act(self.pointer("mouse", "mouse", [at], pressed=False))

    def drag(self, *path):
        self.act(self.pointer("mouse", "mouse", path))

    def scroll(self, at, down):
        turn = {"type": "scroll", "x": round(at[0]), "y": round(at[1]), "deltaX": 0, "deltaY": down}
        self.act({"type": "wheel", "id": "wheel", "actions": [turn]})

    def touch(self, *paths):
        self.act(*(self.pointer(f"finger{n}", "touch", path) for n, path in enumerate(paths)))

    def downloaded(self):
        path = self.folder / "selection.csv"
        self.until(lambda: path.exists() and not list(self.folder.glob("*.part")))
        content = self.until(path.read_bytes)
        path.unlink()
        return content


@contextmanager
def chromium(_):
    path = program("chromium", "chromium-browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--disable-3d-apis", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield Chromium(browser.new_page(offline=True, has_touch=True))


@contextmanager
def firefox(folder):
    path = program("firefox", "firefox-esr")
    connect = pytest.importorskip("websockets.sync.client").connect
    settings = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,
        "webgl.disabled": True,
    }
    lines = [f"user_pref({json.dumps(item)[1:-1]});" for item in settings.items()]
    (folder / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
    log = folder / "log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            address = Tab().until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket, folder)
        finally:
            process.terminate()
