// Runs inside OpenCode's terminal interface. It passes events to the sidecar, and makes the sidecar's calls.
// It only dials and holds no secret: the sidecar knows it by its process. It never makes OpenCode wait.
// It imports only built-in modules, because OpenCode waits for an npm install when an import fails.

import { Buffer } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { connect } from "node:net";

// In milliseconds.
const REDIAL_PAUSE = 250;
const REFUSED_PAUSE = 10_000;
// In bytes. A sidecar that leaves this much unread is dropped, and reads the present state when it is back.
const MOST_UNREAD = 64 << 20;
const EVENTS = [
  ...["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"],
  ...["session.created", "session.updated", "session.deleted", "session.status", "session.error"],
  ...["message.updated", "message.part.updated", "todo.updated", "server.instance.disposed"],
];

// Throws if the address is missing or is another user's, who must have no say.
function ownAddress(path) {
  if (process.platform === "win32") {
    // The file names a pipe, and that name has the pid of its listener.
    const pipe = readFileSync(path, "ascii");
    process.kill(Number(pipe.split("-")[1]), 0);
    return pipe;
  }
  if (statSync(path).uid !== process.getuid()) throw new Error(`${path} belongs to another user`);
  return path;
}

function onMessages(socket, take) {
  let unread = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    for (let blank; (blank = unread.indexOf("\r\n\r\n")) >= 0; ) {
      const end = blank + 4 + Number(unread.toString("ascii", "Content-Length:".length, blank));
      if (unread.length < end) return;
      const message = JSON.parse(unread.toString("utf8", blank + 4, end));
      unread = unread.subarray(end);
      take(message);
    }
  });
}

function send(socket, message) {
  const body = JSON.stringify(message);
  if (socket.writableLength > MOST_UNREAD) socket.destroy();
  else socket.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

async function perform(client, { id, method, params }) {
  try {
    const [group, name] = method.split(".");
    const { response, data } = await client[group][name](params);
    return { id, status: response.status, data };
  } catch {
    return { id, status: 0 };
  }
}

async function tui(api, options) {
  let dialled, accepted;
  const redial = (pause) => setTimeout(dial, pause).unref();

  function dial() {
    if (api.lifecycle.signal.aborted) return;
    let socket;
    try {
      socket = dialled = connect(ownAddress(options.socket));
    } catch {
      return redial(REDIAL_PAUSE);
    }
    let pause = REDIAL_PAUSE;
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      accepted = undefined;
      redial(pause);
    });
    onMessages(socket, async (message) => {
      if (!message.jsonrpc) {
        send(socket, await perform(api.client, message));
      } else if (message.result) {
        accepted = socket;
      } else if (message.error) {
        pause = REFUSED_PAUSE;
        socket.destroy();
      }
    });
    send(socket, { jsonrpc: "2.0", id: 1, method: "plugin", params: {} });
  }

  for (const type of EVENTS) {
    api.event.on(type, (payload, { directory }) => {
      // A running tool repeats all of its output with each update.
      if (accepted && payload.properties?.part?.type !== "tool") send(accepted, { payload, directory });
    });
  }
  api.lifecycle.onDispose(() => dialled?.destroy());
  dial();
}

export default { id: "callboard", tui };
