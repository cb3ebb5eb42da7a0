// The pieces that a card and the Session view both show.
import type { Card, Session } from "@protocol";
import { request } from "../host";
import { Countdown } from "./clock";
import { Icon, IconButton } from "./controls";

export const Dot = ({ card }: { card: Card }) => <span class={`dot ${card.tone}`} title={card.status} />;

/** Tells the editor which session a context menu is for, and which of its items apply. */
export const menuContext = ({ id, state, muted }: Session) =>
  JSON.stringify({ webviewSection: "session", sessionId: id, callboardEnded: state === "ended", callboardMuted: muted });

export function openMenu(anchor: HTMLElement): void {
  const { left, bottom } = anchor.getBoundingClientRect();
  anchor.dispatchEvent(new MouseEvent("contextmenu", { bubbles: true, cancelable: true, clientX: left, clientY: bottom }));
}

export function Tools({ id, inspect }: { id: string; inspect: boolean }) {
  return (
    <span class="tools">
      <IconButton icon="terminal" label="Open Terminal" onClick={() => request("open", id)} />
      {inspect && <IconButton icon="layout-sidebar-right" label="Show Details" onClick={() => request("inspect", id)} />}
      <IconButton icon="ellipsis" label="More Actions" onClick={openMenu} />
    </span>
  );
}

export function Warnings({ session }: { session: Session }) {
  return (
    <>
      {session.card.warnings.map((warning) => (
        <p class="warning"><Icon name="warning" /> <span>{warning}</span></p>
      ))}
      {session.stopsAt && (
        <p class="warning">
          <Icon name="debug-stop" />
          <span>Stopping in <Countdown to={session.stopsAt} /></span>
          <button class="link" onClick={() => void request("keep", session.id)}>Undo</button>
        </p>
      )}
    </>
  );
}
