// What a command may use.
import type { Actions } from "../actions";
import type { Documents } from "../documents";
import type { Previews } from "../pages/previews";
import type { Selection } from "../selection";
import type { Sidecar } from "../sidecar/sidecar";
import type { Starter } from "../starter";
import type { Tabs } from "../tabs/tabs";

export interface Parts {
  sidecar: Sidecar;
  tabs: Tabs;
  selection: Selection;
  actions: Actions;
  starter: Starter;
  documents: Documents;
  previews: Previews;
}
