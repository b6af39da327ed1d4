"""Someone at the studio's page. Each step waits for a state of the page, and never for a time."""

import os
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

TIMEOUT = 120_000
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
MARKUP = "<img src=x onerror=window.hacked=1>"
CHROMIUM = os.environ.get("TEXTMUSIC_CHROMIUM") or shutil.which("chromium")
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The audio clock moves only when a test moves it, so a slow machine misses nothing that is played.
STILL_CLOCK = """
window.audioTime = 0;
Object.defineProperty(BaseAudioContext.prototype, "currentTime", { get: () => audioTime });
"""


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)


class Visitor:
    def __init__(self, browser, url, script="", real_time=False, **settings):
        self.context = browser.new_context(**{"viewport": DESKTOP} | settings)
        self.context.set_default_timeout(TIMEOUT)
        self.context.add_init_script(script if real_time else STILL_CLOCK + script)
        self.page, self.faults = self.context.new_page(), []

        def check(request):
            if not request.url.startswith((url, "data:", "blob:")):
                self.faults.append(request.url)

        self.page.on("request", check)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.goto(url)
        self.page.wait_for_selector("#studio.ready")

    def leave(self):
        hacked = self.page.evaluate("window.hacked")
        self.context.close()
        assert self.faults == [] and hacked is None

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("#studio.ready")

    def compose(self, prompt):
        self.field("Describe the music").fill(prompt)
        self.press("Compose")

    def revise(self, instruction):
        self.field("Say what to change").fill(instruction)
        self.press("Revise")

    def settings(self, **values):
        self["#show-settings"].click()
        for name, value in values.items():
            self[f"#setting-{name}"].fill(str(value))

    def upload(self, name, content):
        expect(self.button("Open a file")).to_be_enabled()
        data = content.encode() if isinstance(content, str) else content
        self["#file"].set_input_files({"name": name, "mimeType": "", "buffer": data})

    def open(self, name, content, number=1):
        self.upload(name, content)
        self.hears(number)

    def sees(self, number):
        """A refusal fails at once, with its words."""
        shown = self["#facts > :first-child"].filter(has_text=re.compile(f"^Take {number}$"))
        refusal = self["#message.refusal:visible"]
        expect(shown.or_(refusal).first).to_be_visible()
        assert shown.count(), refusal.inner_text()

    def is_playing(self):
        expect(self["#transport"]).to_have_attribute("data-state", "playing")

    def hears(self, number):
        """The take arrives and plays. Then it is paused, which spares the processor."""
        self.sees(number)
        self.is_playing()
        self.press("Pause")

    def listens_until(self, condition):
        """The clock goes a twentieth of a second further at each frame, until the script holds."""
        self.page.wait_for_function(f"() => (audioTime += 0.05, {condition})")

    def is_told(self, text):
        expect(self.page.get_by_role("alert")).to_contain_text(text)
        expect(self["#progress"]).to_be_hidden()

    def has_takes(self, count):
        expect(self["#history li"]).to_have_count(count)

    def has_selected(self, first, last, parts="all parts"):
        expect(self.field("From bar")).to_have_value(str(first))
        expect(self.field("To bar")).to_have_value(str(last))
        expect(self["#chosen-parts"]).to_have_text(parts)

    def download(self, label):
        """The file's name and its bytes."""
        if self["#downloads"].is_hidden():
            self.press("Download")
        with self.page.expect_download() as saving:
            self["#downloads"].get_by_role("button", name=label, exact=True).click()
        return saving.value.suggested_filename, Path(saving.value.path()).read_bytes()

    def spot(self, selector, across, down=0.5):
        self[selector].scroll_into_view_if_needed()
        box = self[selector].bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()
