import { mount } from "../page";
import { asksBySession, isConnected, type World } from "../world";
import "./session.css";
import { useLayoutEffect } from "preact/hooks";
import { keep, recall } from "../kept";
import { keepFocus } from "../parts/focus";
import { LinkBanner, LostScopes } from "../parts/link";
import { Details } from "./details";
import { Drafts, titleOf } from "./drafts";
import { Reply } from "./reply";

function SessionView({ world }: { world: World }) {
  const session = world.sessions.get(world.selected ?? "");
  const offline = !isConnected(world);
  // So that it can still be named when it is gone.
  useLayoutEffect(() => {
    if (session && recall(session.id, "title") !== session.title) keep(session.id, "title", session.title);
  }, [session?.id, session?.title]);

  if (!session && offline) return <LinkBanner link={world.link} hasRows={false} />;
  if (!session) {
    return (
      <>
        <div class="welcome" role="status">
          {world.selected && <p>{titleOf(world.selected) ?? "The selected session"} is no longer on the Board. It was removed, or its host is not connected.</p>}
          <p>Select a card on the Board, or open an agent's tab, to see its session here.</p>
        </div>
        <Drafts world={world} shown={undefined} />
      </>
    );
  }
  const stale = offline || session.stale;
  const asks = asksBySession(world.asks).get(session.id) ?? [];
  return (
    <>
      <LinkBanner link={world.link} hasRows />
      <Details key={`details ${session.id}`} {...{ world, session, asks, stale }} />
      <LostScopes world={world} only={session.scope} />
      <Drafts world={world} shown={session} />
      {session.scope !== "lead" && <Reply key={session.id} {...{ session, stale }} nearby={world.nearby} />}
    </>
  );
}

keepFocus();
mount(SessionView);
