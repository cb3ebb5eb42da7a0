// A picker over sessions, conversations and what they made. The sidecar searches at each key, and orders the hits.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Verbs } from "@protocol";
import { messageOf } from "../../views/shared/failures";
import type { Documents } from "../documents";
import { draftOf, saveDraft } from "../drafts";
import { escapeMarkup, log } from "../notifications";
import type { Sidecar } from "../sidecar/sidecar";
import { closeDocument } from "../tabs/layout";
import type { Parts } from "./table";

type Hit = Verbs["search"]["result"]["hits"][number];
type Item = vscode.QuickPickItem & { hit?: Hit };

const KINDS = {
  session: { heading: "sessions", icon: "terminal" },
  conversation: { heading: "conversations", icon: "history" },
  made: { heading: "made", icon: "package" },
};
const READ: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon("book"), tooltip: "Show Conversation" };
const ASK_AGAIN_MS = 1000;
const DRAFT = "search";

const keyOf = ({ hit }: Item) => hit && JSON.stringify([hit.kind, hit.sessionId, hit.conversationId, hit.made?.title]);

function toItems(hit: Hit, index: number, hits: Hit[]): Item[] {
  const { heading, icon } = KINDS[hit.kind];
  const day = new Date(hit.updatedAt).toLocaleDateString(vscode.env.language, { dateStyle: "medium" });
  const item = {
    hit,
    label: escapeMarkup(hit.title),
    description: escapeMarkup([hit.harness, basename(hit.cwd), day].filter(Boolean).join(" · ")),
    detail: escapeMarkup(hit.snippet),
    iconPath: new vscode.ThemeIcon(icon),
    buttons: hit.conversationId ? [READ] : [],
    alwaysShow: true,
  };
  return hits[index - 1]?.kind === hit.kind ? [item] : [{ label: heading, kind: vscode.QuickPickItemKind.Separator }, item];
}

export async function searchAndGo({ sidecar, documents, previews, actions, starter }: Parts): Promise<void> {
  const chosen = await search(sidecar, documents);
  if (!chosen) return;
  const { title, made, sessionId, conversationId } = chosen.hit;
  if (conversationId && chosen.read) await documents.conversation(conversationId, title);
  else if (conversationId && made) await previews.showMade(conversationId, made);
  else if (sessionId) await actions.goTo(sessionId);
  else if (conversationId) await starter.resume(conversationId);
}

/** In the result, `read` means that the person wants to read the conversation and not resume it. */
async function search(sidecar: Sidecar, documents: Documents): Promise<{ hit: Hit; read: boolean } | undefined> {
  await sidecar.ready();
  // The editor would otherwise sort the hits again, by their titles alone.
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), { sortByLabel: false, value: draftOf(DRAFT) ?? "" });
  const preview = new Preview(documents);
  let latest = 0;
  let timer: NodeJS.Timeout | undefined;
  let listedFor: string | undefined;

  const ask = async (keepPlace: boolean) => {
    const serial = ++latest;
    clearTimeout(timer);
    picker.busy = true;
    const { hits, indexing, progress } = await sidecar.call("search", { query: picker.value });
    if (serial !== latest) return;
    listedFor = picker.value;
    const was = keepPlace && picker.activeItems.map(keyOf)[0];
    const items = hits.flatMap(toItems);
    picker.items = items.length > 0 ? items : [{ label: "Nothing found.", alwaysShow: true }];
    if (was) picker.activeItems = items.filter((item) => keyOf(item) === was);
    const share = progress?.totalBytes ? ` (${Math.floor((100 * progress.readBytes) / progress.totalBytes)}%)` : "";
    picker.title = indexing ? `Still reading conversations${share}` : undefined;
    picker.busy = indexing;
    if (indexing) timer = setTimeout(() => refresh(true), ASK_AGAIN_MS);
  };
  const refresh = (keepPlace = false) =>
    void ask(keepPlace).catch((error) => {
      picker.items = [{ label: escapeMarkup(messageOf(error)), iconPath: new vscode.ThemeIcon("error"), alwaysShow: true }];
      picker.busy = false;
    });

  const chosen = await new Promise<Awaited<ReturnType<typeof search>>>((resolve) => {
    const choose = (item: Item | undefined, read: boolean) => item?.hit && resolve({ hit: item.hit, read });
    picker.placeholder = "Search sessions, conversations and what they made";
    picker.onDidChangeValue((query) => {
      saveDraft(DRAFT, query);
      refresh();
    });
    picker.onDidChangeActive(([item]) => preview.show(item?.hit));
    // An Enter that comes before the search has answered must not resume a hit of the previous query.
    picker.onDidAccept(() => listedFor === picker.value && choose(picker.selectedItems[0], false));
    picker.onDidTriggerItemButton(({ item }) => choose(item, true));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    refresh();
  });
  latest++;
  clearTimeout(timer);
  picker.dispose();
  await preview.close();
  return chosen;
}

/** Shows the active hit in an editor group below the picker, until the picker closes. */
class Preview {
  private opened?: Promise<vscode.Uri>;

  constructor(private readonly documents: Documents) {}

  show(hit: Hit | undefined): void {
    const put = () => this.documents.preview(hit ? `${hit.title}\n${hit.cwd}\n\n${hit.preview}` : "");
    // The editor misses a change that comes while it opens the document.
    this.opened = this.opened?.then(put) ?? (hit && this.open(put()));
  }

  async close(): Promise<void> {
    if (this.opened) await closeDocument(await this.opened);
  }

  private async open(uri: vscode.Uri): Promise<vscode.Uri> {
    try {
      await vscode.commands.executeCommand("workbench.action.newGroupBelow");
      await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Active, preserveFocus: true });
    } catch (error) {
      log.warn(`No preview: ${messageOf(error)}`);
    }
    return uri;
  }
}
