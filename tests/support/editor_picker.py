"""Works the editor's quick input: the palette, the pickers and the input boxes, which are all one widget.

A view, a terminal or a tab may take the keyboard at any moment. So each key and each text goes to its
element within one turn of the page, and only once the widget is asking the question that it answers.
"""

import contextlib
import re

from playwright.sync_api import Locator, Page
from playwright.sync_api import TimeoutError as NotThere

from support.board import TIMEOUT

KEY_CODES = {"Enter": 13, "Escape": 27, "F1": 112}
PRESS = """(element, [key, keyCode]) => {
    element.focus();
    for (const type of ["keydown", "keyup"]) {
        element.dispatchEvent(new KeyboardEvent(type, {key, code: key, keyCode, bubbles: true}));
    }
}"""
FILL = """(box, text) => {
    box.focus();
    box.value = text;
    box.dispatchEvent(new Event("input", {bubbles: true}));
}"""
DESCRIBE = """() => {
    const widget = document.querySelector(".quick-input-widget");
    const box = widget?.querySelector(".quick-input-box input");
    const texts = selector => [...widget.querySelectorAll(selector)].map(each => each.textContent);
    const {localName, className, ariaLabel} = document.activeElement;
    const shown = widget?.checkVisibility() && {
        asks: box.placeholder || texts(".quick-input-message")[0],
        typed: box.value,
        rows: texts(".label-name"),
    };
    return `The picker: ${shown ? JSON.stringify(shown) : "closed"}\\n`
        + `The keyboard is in: ${localName} class="${className}" aria-label="${ariaLabel}"`;
}"""


class Picker:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._widget = page.locator(".quick-input-widget")
        self._box = self._widget.locator(".quick-input-box input")
        self.rows = self._widget.locator(".quick-input-list .monaco-list-row:visible")

    def run(self, command: str) -> None:
        """The palette lists what is enabled when its text changes, and not what is enabled after that."""
        self.open_palette()
        for second in range(int(TIMEOUT)):
            self.fill(f">{command}{' ' * (second % 2)}")
            with contextlib.suppress(NotThere):
                self._row(command).wait_for(timeout=1000)
                return self.click(command)
        raise AssertionError(f"The palette never offered {command!r}.\n{self.describe()}")

    def open_palette(self) -> None:
        self._press(self._page.locator(".part.statusbar"), "F1")
        self._wait_for(self._box, "the palette")

    def wait_until_it_asks(self, question: str) -> None:
        """A picker has its question as the placeholder, and an input box has it as the message."""
        words = re.compile(re.escape(question))
        message = self._widget.locator(".quick-input-message", has_text=words)
        asking = self._widget.get_by_placeholder(words).or_(message).filter(visible=True)
        self._wait_for(asking.first, f"the question {question!r}")

    def fill(self, text: str) -> None:
        self._box.evaluate(FILL, text)

    def press(self, key: str) -> None:
        self._press(self._box, key)

    def click(self, label: str) -> None:
        try:
            self._row(label).click()
        except NotThere as error:
            raise AssertionError(f"{label!r} could not be chosen.\n{self.describe()}\n{error}") from None

    def describe(self) -> str:
        return self._page.evaluate(DESCRIBE)

    def _row(self, label: str) -> Locator:
        """A harness's mark may stand before the label."""
        name = self._page.locator(".label-name", has_text=re.compile(rf"^\s*(. )?{re.escape(label)}$"))
        return self.rows.filter(has=name).first

    def _press(self, element: Locator, key: str) -> None:
        element.evaluate(PRESS, [key, KEY_CODES[key]])

    def _wait_for(self, element: Locator, what: str) -> None:
        try:
            element.wait_for()
        except NotThere:
            raise AssertionError(f"Gave up waiting for {what}.\n{self.describe()}") from None
