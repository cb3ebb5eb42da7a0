// The far end of xterm.py: one headless xterm.js, driven by a JSON command a line.
import { createInterface } from "node:readline";
import unicode11 from "@xterm/addon-unicode11";
import headless from "@xterm/headless";

const ATTRIBUTES = ["Bold", "Dim", "Italic", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];

let terminal, heard;

function open(cols, rows) {
  terminal?.dispose();
  terminal = new headless.Terminal({
    cols,
    rows,
    scrollback: 20000,
    allowProposedApi: true,
    logLevel: "off",
    windowOptions: { getWinSizeChars: true, pushTitle: true, popTitle: true },
  });
  terminal.loadAddon(new unicode11.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  heard = { title: "", replies: "", kitty: { normal: [0], alternate: [0] }, modifyOtherKeys: 0 };
  terminal.onTitleChange((title) => (heard.title = title));
  terminal.onData((reply) => (heard.replies += reply));
  followKeyboard();
}

// This release has neither keyboard protocol, so these follow their specifications.
function followKeyboard() {
  const stack = () => heard.kitty[terminal.buffer.active.type];
  const on = (prefix, final, act) =>
    terminal.parser.registerCsiHandler({ prefix, final }, (params) => (act(...params), true));
  on(">", "u", (flags) => stack().push(flags));
  on("<", "u", (count) => {
    stack().splice(-(count || 1));
    if (!stack().length) stack().push(0);
  });
  on("=", "u", (flags, how) => {
    const old = stack().pop();
    stack().push(how === 2 ? old | flags : how === 3 ? old & ~flags : flags);
  });
  on("?", "u", () => (heard.replies += `\x1b[?${stack().at(-1)}u`));
  on(">", "m", (resource, value) => {
    if (resource === 4 || resource === 0) heard.modifyOtherKeys = value ?? 0;
  });
  const forget = () => ((heard.kitty = { normal: [0], alternate: [0] }), false);
  terminal.parser.registerCsiHandler({ intermediates: "!", final: "p" }, forget);
  terminal.parser.registerEscHandler({ final: "c" }, () => ((heard.modifyOtherKeys = 0), forget()));
}

const colour = (isDefault, isRgb, value) =>
  isDefault ? "default" : isRgb ? `#${value.toString(16).padStart(6, "0")}` : `${value}`;

// What a person could see of a cell's attributes: a blank has no visible foreground, for one.
function look(cell, blank) {
  const names = ATTRIBUTES.filter((name) => cell[`is${name}`]());
  const linked = cell.hasExtendedAttrs() && cell.extended.urlId;
  if (cell.isUnderline() && !linked) names.push(`Underline${cell.getUnderlineStyle()}`);
  const background = cell.isBgDefault() ? [] : [`bg=${colour(false, cell.isBgRGB(), cell.getBgColor())}`];
  if (blank && !names.some((name) => /Inverse|line|Strike/.test(name))) return background.join();
  if (!cell.isFgDefault()) names.push(`fg=${colour(false, cell.isFgRGB(), cell.getFgColor())}`);
  return [...names, ...background].join(" ");
}

function link(cell) {
  const id = cell.hasExtendedAttrs() && cell.extended.urlId;
  return id ? (terminal._core._oscLinkService.getLinkData(id)?.uri ?? "") : "";
}

function extend(runs, col, value) {
  const last = runs.at(-1);
  if (last?.[1] === col && last[2] === value) last[1]++;
  else if (value) runs.push([col, col + 1, value]);
}

function read(buffer) {
  const cell = buffer.getNullCell();
  return Array.from({ length: buffer.length }, (_, y) => {
    const line = buffer.getLine(y);
    const text = line.translateToString(true, 0, terminal.cols).replace(/ +$/, "");
    const row = { text, continues: line.isWrapped, looks: [], links: [] };
    for (let x = 0; x < terminal.cols; x++) {
      line.getCell(x, cell);
      if (!cell.fg && !cell.bg) continue;
      extend(row.looks, x, look(cell, cell.getWidth() > 0 && ["", " "].includes(cell.getChars())));
      extend(row.links, x, link(cell));
    }
    return row;
  });
}

function view() {
  const { active, normal, alternate } = terminal.buffer;
  const core = terminal._core;
  const { cursorStyle, cursorBlink } = core.coreService.decPrivateModes;
  return {
    rows: terminal.rows,
    primary: read(normal),
    alternate: active.type === "alternate" ? read(alternate).slice(-terminal.rows) : null,
    cursor: [active.cursorY, Math.min(active.cursorX, terminal.cols - 1)],
    pending_wrap: active.cursorX >= terminal.cols,
    title: heard.title,
    replies: heard.replies,
    modes: {
      ...terminal.modes,
      alternateScreen: active.type === "alternate",
      mouseEncoding: core.coreMouseService.activeEncoding,
      cursorVisible: !core.coreService.isCursorHidden,
      cursorShape: cursorStyle ? `${cursorBlink ? "blinking " : ""}${cursorStyle}` : "default",
      scrollRegion: [core.buffer.scrollTop, core.buffer.scrollBottom],
      kittyFlags: heard.kitty[active.type].at(-1),
      kittyStack: heard.kitty[active.type],
      modifyOtherKeys: heard.modifyOtherKeys,
    },
  };
}

// xterm.js keeps the cells that narrowing cuts from the alternate screen, and widening shows them again,
// stale, until the program redraws. No other terminal does, and no snapshot could carry them.
function resize(cols, rows) {
  terminal.resize(cols, rows);
  const { alt } = terminal._core.buffers;
  for (let y = 0; y < alt.lines.length; y++) alt.lines.get(y).resize(cols, alt.getNullCell());
}

const commands = {
  open,
  resize,
  write: (data) => new Promise((done) => terminal.write(Buffer.from(data, "base64"), done)),
  view: () => process.stdout.write(`${JSON.stringify(view())}\n`),
};

// Or Node would print the failing line, which is the whole of a minified xterm.js.
process.on("uncaughtException", (error) => {
  console.error(error.stack);
  process.exit(1);
});

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  await commands[name](...args);
}
