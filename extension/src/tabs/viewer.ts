// One attachment to a session's terminal: a JSON-RPC request, then frames of kind, length and payload.
import type { Socket } from "node:net";
import type { Verbs } from "@protocol";
import { closed } from "../sidecar/socket";

const FRAME_HEADER = 5;
const LARGEST_INPUT_FRAME = 64 * 1024;

export interface Listener {
  attached(): void;
  refused(reason: string, code?: string): void;
  output(text: string): void;
  ended(exitCode: number | null): void;
}

export class Viewer {
  readonly closed: Promise<void>;
  private unread: Buffer[] = [];
  private unreadLength = 0;
  /** How many bytes it takes to get any further, so that a long frame is joined only once. */
  private needed = 1;
  private take = (bytes: Buffer) => this.takeResponse(bytes);

  constructor(
    private readonly socket: Socket,
    params: Verbs["attach"]["params"],
    private readonly listener: Listener,
  ) {
    this.closed = closed(socket);
    socket.on("data", (chunk: Buffer) => this.receive(chunk));
    const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "attach", params });
    socket.write(`Content-Length: ${Buffer.byteLength(request)}\r\n\r\n${request}`);
  }

  type(text: string): void {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += LARGEST_INPUT_FRAME) {
      this.send("I", bytes.subarray(at, at + LARGEST_INPUT_FRAME));
    }
  }

  resize(size: { cols: number; rows: number }): void {
    this.send("R", Buffer.from(JSON.stringify(size)));
  }

  claim(): void {
    this.send("C", Buffer.alloc(0));
  }

  recolour(theme: Verbs["attach"]["params"]["theme"]): void {
    this.send("T", Buffer.from(JSON.stringify(theme)));
  }

  setPaused(paused: boolean): void {
    if (paused) this.socket.pause();
    else this.socket.resume();
  }

  /** Resolves once the sidecar has hung up too, and so no longer counts this viewer. */
  detach(): Promise<void> {
    this.socket.removeAllListeners("data").resume().end();
    setTimeout(() => this.socket.destroy(), 5000).unref();
    return this.closed;
  }

  private send(kind: string, payload: Buffer): void {
    const header = Buffer.alloc(FRAME_HEADER, kind);
    header.writeUInt32BE(payload.length, 1);
    this.socket.write(Buffer.concat([header, payload]));
  }

  private receive(chunk: Buffer): void {
    this.unread.push(chunk);
    this.unreadLength += chunk.length;
    if (this.unreadLength < this.needed) return;
    let bytes = Buffer.concat(this.unread);
    while ((this.needed = this.take(bytes)) <= bytes.length) bytes = bytes.subarray(this.needed);
    this.unread = [bytes];
    this.unreadLength = bytes.length;
  }

  // Each `take` returns the length of the next message, and handles it if it is all there.

  private takeResponse(bytes: Buffer): number {
    const blankLine = bytes.indexOf("\r\n\r\n");
    if (blankLine < 0) return bytes.length + 1;
    const start = blankLine + 4;
    const end = start + Number(/content-length: *(\d+)/i.exec(bytes.toString("latin1", 0, start))?.[1]);
    if (end <= bytes.length) {
      const { error } = JSON.parse(bytes.toString("utf8", start, end)) as { error?: { message: string; data?: { code: string; plain?: string } } };
      this.take = (rest) => this.takeFrame(rest);
      if (error) this.listener.refused(error.data?.plain ?? error.message, error.data?.code);
      else this.listener.attached();
    }
    return end;
  }

  private takeFrame(bytes: Buffer): number {
    if (bytes.length < FRAME_HEADER) return FRAME_HEADER;
    const end = FRAME_HEADER + bytes.readUInt32BE(1);
    if (end <= bytes.length) {
      const kind = bytes.toString("latin1", 0, 1);
      const payload = bytes.toString("utf8", FRAME_HEADER, end);
      if (kind === "O") this.listener.output(payload);
      if (kind === "E") this.listener.ended((JSON.parse(payload) as { exitCode: number | null }).exitCode);
    }
    return end;
  }
}
