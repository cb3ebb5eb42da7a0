// The drafts of sessions that have left the Board. One goes back to its reply box if its session returns.
import type { Session } from "@protocol";
import { promptOf } from "../shared/reply";
import { readSaved, save, useOwners, useSaved, VIEW } from "../saved";
import type { ViewState } from "../state";
import { useSettled } from "../parts/controls";
import { can } from "../shared/sessions";
import { counted } from "../parts/text";

const textOf = (id: string) => promptOf(readSaved(id, "draft") ?? "", readSaved(id, "images") ?? []);

export function titleOf(id: string): string | undefined {
  const title = readSaved<string>(id, "title");
  return title && `“${title}”`;
}

/** `shown` is the session whose reply box is in sight. */
export function Drafts({ viewState, shown }: { viewState: ViewState; shown: Session | undefined }) {
  const [opened, changeOpened] = useSaved(VIEW, "drafts opened", false);
  const ids = useOwners("draft", "images").filter((id) => !viewState.sessions.has(id) && textOf(id).trim());
  // The second click of a double click would land on the next draft's button.
  const settled = useSettled(ids.join());
  if (ids.length === 0) return null;
  const discard = (id: string) => (save(id, "draft", ""), save(id, "images", []));
  const move = (id: string, to: string) => {
    save(to, "draft", [readSaved(to, "draft"), textOf(id)].filter(Boolean).join("\n\n"));
    discard(id);
  };
  return (
    <div class="drafts">
      <details open={opened || !shown} onToggle={({ currentTarget: { open } }) => shown && open !== opened && changeOpened(() => open)}>
        <summary>{counted(ids.length, "unsent draft")}</summary>
        {ids.map((id) => (
          <div key={id} class="draft" role="group" aria-label={`Draft for ${titleOf(id) ?? "a session"}`}>
            <p class="muted">For {titleOf(id) ?? "a session"}, which is not on the Board</p>
            <p class="verbatim" tabIndex={0}>{textOf(id)}</p>
            <div class="choices">
              {shown && can(shown, "send") && <button aria-disabled={!settled} onClick={() => settled && move(id, shown.id)}>Move to the Reply Box</button>}
              <button onClick={() => void navigator.clipboard.writeText(textOf(id))}>Copy</button>
              <button aria-disabled={!settled} onClick={() => settled && discard(id)}>Discard</button>
            </div>
          </div>
        ))}
      </details>
    </div>
  );
}
