import { render } from "preact";
import { request, useWorld, type World } from "../host";
import { useTidying } from "../kept";
import { LinkBanner } from "../parts/link";
import { List } from "./list";
import { Welcome } from "./welcome";

function Board({ world }: { world: World }) {
  useTidying(world);
  const connected = world.link.state === "connected";
  const restorable = [...world.sessions.values()].filter((session) => session.restorable).length;
  return (
    <>
      <LinkBanner link={world.link} hasRows={world.sessions.size > 0} />
      {connected && restorable > 0 && (
        <div class="banner">
          <p>{restorable === 1 ? "One session was" : `${restorable} sessions were`} running when this machine went down.</p>
          <button class="primary" onClick={() => void request("restore")}>Restore {restorable === 1 ? "Session" : "Sessions"}</button>
        </div>
      )}
      {world.sessions.size > 0 ? <List world={world} /> : connected && <Welcome />}
    </>
  );
}

function Page() {
  const world = useWorld();
  return world ? <Board world={world} /> : null;
}

render(<Page />, document.querySelector("main")!);
