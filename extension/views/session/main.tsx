import { render } from "preact";
import { asksBySession, useWorld, type World } from "../host";
import { useTidying } from "../kept";
import { LinkBanner } from "../parts/link";
import { Details } from "./details";
import { Reply } from "./reply";

function SessionView({ world }: { world: World }) {
  useTidying(world);
  const session = world.sessions.get(world.selected ?? "");
  const stale = world.link.state !== "connected";
  const asks = (session && asksBySession(world).get(session.id)) ?? [];
  return (
    <>
      <LinkBanner link={world.link} hasRows={session !== undefined} />
      {!session && !stale && <p class="welcome">Select a card on the Board, or open an agent's tab, to see its session here.</p>}
      {session && <Details session={session} asks={asks} stale={stale} reveal={world.reveal} />}
      {session && session.state !== "ended" && <Reply key={session.id} session={session} stale={stale} />}
    </>
  );
}

function Page() {
  const world = useWorld();
  return world ? <SessionView world={world} /> : null;
}

render(<Page />, document.querySelector("main")!);
