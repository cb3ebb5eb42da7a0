import { once } from "node:events";
import { connect, type Socket } from "node:net";

export async function dial(address: string): Promise<Socket> {
  const socket = connect(address);
  // An error is always followed by "close", which is where callers deal with the loss.
  socket.on("error", () => undefined);
  await once(socket, "connect");
  return socket;
}

export const closed = (socket: Socket) =>
  new Promise<void>((resolve) => (socket.closed ? resolve() : socket.once("close", () => resolve())));
