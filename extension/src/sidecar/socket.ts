import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { connect, type Socket } from "node:net";

export const openSocket = (address: string): Promise<Socket> =>
  process.platform === "win32" ? openPipe(address) : open(address);

async function open(path: string): Promise<Socket> {
  const socket = connect(path);
  // An error is always followed by "close", which is where callers deal with the loss.
  socket.on("error", () => undefined);
  await once(socket, "connect");
  return socket;
}

/** On Windows the address is a private file that names a pipe, and that name holds the sidecar's pid. */
async function openPipe(address: string): Promise<Socket> {
  const name = await readFile(address, "ascii");
  const pid = /^\\\\\.\\pipe\\callboard-(\d+)-\w+$/.exec(name)?.[1];
  if (!pid) throw new Error(`${address} names no pipe.`);
  const socket = await open(name);
  try {
    // Node can't ask who owns a pipe. But nobody else can take its name while that process of ours lives.
    process.kill(Number(pid), 0);
  } catch {
    socket.destroy();
    throw new Error(`The sidecar that made ${name} is gone.`);
  }
  return socket;
}

export const closed = (socket: Socket) =>
  new Promise<void>((resolve) => (socket.closed ? resolve() : socket.once("close", () => resolve())));
