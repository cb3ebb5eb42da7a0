"""Drives the real editor: code-server with the built extension, in Chromium."""

import contextlib
import json
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Error, Locator, expect

from support.board import TIMEOUT, eventually
from support.editor_picker import Picker
from support.tools import need

expect.set_options(timeout=TIMEOUT * 1000)

QUIET_EDITOR = {
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.confirmedUriHandlerExtensionIds": ["callboard.callboard"],
    # In a browser it is on, and a file would be dirty for one second only.
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    # Without the GPU a terminal's text is in the page, where a test can read it.
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.localEchoEnabled": "off",
    "workbench.colorTheme": "Dark Modern",
    # A view that finishes loading takes the focus, which would close the palette on a test.
    "workbench.quickOpen.closeOnFocusLost": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}
BUILTINS = (
    *("theme-defaults", "theme-seti", "diff", "json", "json-language-features"),
    *("markdown-basics", "markdown-language-features", "media-preview"),
)

# The server tells each page whether Workspace Trust is on. This turns it on for one of them.
WITH_WORKSPACE_TRUST = """new MutationObserver((_, observer) => {
    const options = document.getElementById("vscode-workbench-web-configuration")?.dataset;
    if (!options) return;
    options.settings = JSON.stringify({ ...JSON.parse(options.settings), enableWorkspaceTrust: true });
    observer.disconnect();
}).observe(document, { childList: true, subtree: true })"""
# The workbench starts its own parts in idle moments, and until then lacks some commands and menus.
# A busy machine has no such moments. Without this function it uses timers, as it does in Safari.
NEVER_WAIT_FOR_IDLE = "if (window === top) window.requestIdleCallback = undefined"
WORKBENCH_IS_WHOLE = "performance.getEntriesByName('code/didCreateWorkbenchContributions/3').length > 0"
LAYOUT = """groups => groups.map(group => [...group.querySelectorAll(".tab .label-name")]
    .map(label => label.textContent.split("\u2063")[0]))"""


class Editor:
    """One code-server, whose windows all have `env`, and so share one sidecar."""

    def __init__(self, root: Path, env: dict[str, str], browser: Browser, prefix: Sequence[str] = ()) -> None:
        self.root, self.env, self._prefix = root, env, prefix
        self.windows: list[Window] = []
        self.context = browser.new_context(
            viewport={"width": 1400, "height": 900},
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.context.set_default_timeout(TIMEOUT * 1000)
        program = need("code-server")
        # The conda build is a script that calls `node`, and needs the one beside it.
        self._server_env = env | {"PATH": f"{program.parent}:{env['PATH']}", "EXTENSIONS_GALLERY": "{}"}
        self._command = [program, "--user-data-dir", root / "data", "--extensions-dir", root / "extensions"]
        self._settings: dict[str, Any] = {}
        self._write_settings("User", QUIET_EDITOR)
        self._write_settings("Machine", {})

    def install(self, vsix: Path) -> None:
        command = [*self._prefix, *self._command, "--install-extension", vsix]
        subprocess.run(command, env=self._server_env, check=True, capture_output=True)

    def configure(self, settings: dict[str, Any]) -> None:
        """Replace the settings, and wait until the open windows have taken them up."""
        if settings == self._settings:
            return
        self._settings = settings
        # The title changes along with the rest, which shows when a window has read the file.
        title = f"settings {time.monotonic_ns()}"
        self._write_settings("Machine", settings | {"window.title": title})
        for window in self.windows:
            expect(window.page).to_have_title(title)

    def _write_settings(self, scope: str, settings: dict[str, Any]) -> None:
        file = self.root / "data" / scope / "settings.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))

    def serve(self) -> None:
        options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
        options += " --disable-workspace-trust --disable-getting-started-override --ignore-last-opened"
        options += f" --builtin-extensions-dir {self._few_builtins()}"
        log = self.root / "code-server.log"
        with log.open("w") as output:
            self._server = psutil.Popen(
                [*self._prefix, *self._command, *options.split()],
                env=self._server_env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), "code-server")[
            0
        ]

    def _few_builtins(self) -> Path:
        """Each window would otherwise scan ninety extensions, and start ten."""
        builtins = self._command[0].parents[1] / "share/code-server/lib/vscode/extensions"
        few = self.root / "builtins"
        few.mkdir()
        for name in BUILTINS:
            (few / name).symlink_to(builtins / name)
        return few

    def open(self, folder: Path, *, trusted: bool = True) -> "Window":
        """A new window, with an extension host of its own."""
        folder.mkdir(exist_ok=True)
        self.windows.append(Window(self, folder, trusted))
        return self.windows[-1]

    def bytes_read(self) -> int:
        """How much the extension hosts have read so far, from files and sockets."""
        total = 0
        for process in self._server.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "--type=extensionHost" in process.cmdline():
                    total += process.io_counters().read_chars
        return total

    def quit(self) -> None:
        self.context.close()
        processes = [self._server, *self._server.children(recursive=True)]
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._server.wait()


class Window:
    def __init__(self, editor: Editor, folder: Path, trusted: bool) -> None:
        self._editor, self.folder = editor, folder
        self.page = editor.context.new_page()
        self.keyboard = self.page.keyboard
        self.status = self.page.locator('[id="callboard.callboard.count"]')
        self.tabs = self.page.locator(".editor-group-container .tab")
        self.groups = self.page.locator(".editor-group-container")
        self.picker = Picker(self.page)
        self.choices = self.picker.rows
        self.dialog = self.page.locator(".monaco-dialog-box")
        self.text = self.page.locator(".editor-group-container.active .view-lines")
        self.toasts = self.page.locator(".notifications-toasts .notification-list-item")
        # Only the rows on screen are in the page.
        self.terminal = self.page.locator(".editor-group-container.active .xterm-rows:visible")
        self.page.add_init_script(NEVER_WAIT_FOR_IDLE)
        if not trusted:
            self.page.add_init_script(WITH_WORKSPACE_TRUST)
        self.page.goto(f"{editor.url}/?folder={folder}", wait_until="commit")
        self._wait_until_ready()

    def reload(self) -> None:
        with self.page.expect_event("load"):
            self.run("Developer: Reload Window")
        self._wait_until_ready()

    def close(self) -> None:
        """As a person would, with the page's own farewells."""
        self._editor.windows.remove(self)
        with self.page.expect_event("close"):
            self.page.close(run_before_unload=True)

    def tidy(self) -> None:
        """Put away what a test left open. Our tabs go by themselves, with their sessions."""
        expect(self.tabs.filter(has_text="\u2063")).to_have_count(0)
        if self.tabs.count() or self.groups.count() > 1:
            self.run("View: Close All Editor Groups")
        # The editor locks a split that begins with a terminal. Files would open beside it.
        if self.page.locator(".editor-group-container.locked").count():
            self.run("View: Unlock Editor Group")
        if self.toasts.count():
            self.run("Notifications: Clear All Notifications")
        if self.page.locator(".part.panel").is_visible():
            self.run("View: Toggle Panel Visibility")
        if self.page.locator(".part.auxiliarybar").is_visible():
            self.run("View: Toggle Secondary Side Bar Visibility")
        self.take_hands_off()

    def _wait_until_ready(self) -> None:
        expect(self.status).to_be_visible(timeout=2 * TIMEOUT * 1000)
        expect(self.status).not_to_contain_text("connecting")
        self.page.wait_for_function(WORKBENCH_IS_WHOLE, polling=100, timeout=2 * TIMEOUT * 1000)

    def describe(self) -> str:
        """What a screenshot would tell, for where there is only text."""
        parts = {
            "Dialog": self.dialog,
            "Toasts": self.toasts,
            "Status": self.status,
            "Terminal": self.terminal,
        }
        lines = [f"{name}: {part.all_text_contents()}" for name, part in parts.items()]
        return "\n".join([self.picker.describe(), f"Tabs: {self.layout()}", *lines])

    # The workbench

    def run(self, command: str) -> None:
        """Run a command from the palette."""
        self.picker.run(command)

    def follow(self, link: str) -> None:
        self.run("Developer: Open URL")
        self.reply("URL to open", link if "://" in link else f"code-oss://callboard.callboard/{link}")

    def choose(self, question: str, label: str) -> None:
        """In the picker that asks this, which may be yet to come."""
        self.picker.wait_until_it_asks(question)
        self.picker.fill(label)
        self.picker.click(label)

    def reply(self, question: str, text: str | None = None) -> None:
        """In the input box or the picker that asks this. With no text, it takes what is suggested."""
        self.picker.wait_until_it_asks(question)
        if text is not None:
            self.picker.fill(text)
        self.picker.press("Enter")

    def open_file(self, name: str) -> None:
        """By its whole path, since the picker's list of files may be older than the file."""
        self.picker.open_palette()
        self.picker.fill(f"{self.folder}/{name}")
        self.picker.click(name)
        expect(self.tab(name)).to_be_visible()

    def layout(self) -> list[list[str]]:
        """The tabs' labels, group by group, without the invisible ends that tell ours apart."""
        return self.groups.evaluate_all(LAYOUT)

    def expect_layout(self, *groups: list[str]) -> None:
        with contextlib.suppress(AssertionError):
            eventually(lambda: self.layout() == list(groups))
        assert self.layout() == list(groups)

    def toast(self, text: str) -> Locator:
        return self.toasts.filter(has_text=text)

    def tab(self, title: str) -> Locator:
        return self.tabs.filter(has_text=title)

    def close_tab(self, title: str) -> None:
        self.tab(title).click(button="middle")
        expect(self.tab(title)).to_have_count(0)

    def focus_terminal(self) -> None:
        self.page.locator(".editor-group-container.active .xterm-helper-textarea").focus()

    def enter(self, line: str) -> None:
        """Type a line into the terminal in front."""
        self.focus_terminal()
        self.keyboard.type(line)
        expect(self.terminal).to_contain_text(line)
        self.keyboard.press("Enter")

    def press_until(self, key: str, done: Callable[[], bool]) -> None:
        """For a dialog that drops keys for a moment after the last ones, as Claude Code's do."""

        def press() -> bool:
            self.keyboard.press(key)
            self.page.wait_for_timeout(1000)
            return done()

        self.focus_terminal()
        eventually(press, f"{key} to be taken")

    def take_hands_off(self) -> None:
        """The Board holds its order for as long as the pointer or the keyboard is in it."""
        self.page.mouse.move(200, 10)
        self.page.locator(".part.statusbar").focus()

    # Our two views

    @property
    def board(self) -> Locator:
        """The Board, which is shown first if need be."""
        return self._view("board", "sidebar", "Callboard: Focus on Board View")

    @property
    def session(self) -> Locator:
        """The Session view, which is shown first if need be."""
        return self._view("session", "auxiliarybar", "Session: Focus on Session View")

    def _view(self, name: str, part: str, command: str) -> Locator:
        title = self.page.locator(f".part.{part} .title", has_text=re.compile(name, re.IGNORECASE))
        if not title.first.is_visible():
            self.run(command)
        return self.webview(name)

    def webview(self, name: str) -> Locator:
        def find() -> Locator | None:
            for frame in self.page.locator("iframe.webview.ready").evaluate_all(
                "all => all.map(it => it.name)"
            ):
                host = self.page.frame_locator(f'iframe[name="{frame}"]')
                view = host.frame_locator("#active-frame").locator(f"main#{name}")
                with contextlib.suppress(Error):  # A view that has just been closed takes its frame along.
                    if view.count():
                        return view
            return None

        return eventually(find, f"the {name} view")

    def card(self, session: str, group: str | None = None) -> Locator:
        row = f'.row[data-group="{group}"]' if group else ".row"
        return self.board.locator(f'{row} [data-session="{session}"]')

    def open_tab(self, session: str) -> None:
        self.use_tool(session, "Open Terminal")

    def inspect(self, session: str) -> None:
        self.use_tool(session, "Show Details")
        expect(self.page.locator(".part.auxiliarybar")).to_be_visible()
        expect(self.session.locator(f'[data-session="{session}"]')).to_be_focused()

    def use_tool(self, session: str, tool: str) -> None:
        card = self.card(session)
        card.hover()
        card.locator(".tools").get_by_role("button", name=tool).click()

    def use_menu(self, session: str, item: str) -> None:
        self.use_tool(session, "More Actions")
        self.page.get_by_role("menuitem", name=item, exact=True).hover()
        self.keyboard.press("Enter")
