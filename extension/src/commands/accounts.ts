// A harness's accounts, each of which is a config folder of its own.
import { Refusal } from "../../views/shared/failures";
import { askFor, forgetDraft } from "../drafts";
import { confirm, showMessage, showStatus } from "../notifications";
import { pick, pickHarness } from "../pickers";
import type { Parts } from "./table";

export function accountCommands({ sidecar, starter }: Parts) {
  /** With `added`, this leaves out a harness's default account, which can't be renamed or removed. */
  const pickAccount = (question: string, { added }: { added: boolean }) => {
    const options = sidecar.call("accounts/list", {}).then(({ accounts }) => {
      const found = accounts.flatMap(({ harness, name, folder }) =>
        name && !(added && name === "default") ? [{ value: { harness, name, folder }, label: name, description: `${harness} · ${folder}` }] : [],
      );
      if (found.length === 0) throw new Refusal("unknown_account", "No account has been added.");
      return found;
    });
    return pick(question, options);
  };

  return {
    newWithAccount: async () => {
      const account = await pickAccount("Start with which account?", { added: false });
      if (account) await starter.start({ harness: account.harness, account: account.name });
    },
    addAccount: async () => {
      const listed = Promise.all([starter.harnesses(), sidecar.call("accounts/list", {})]);
      const able = listed.then(([all, { accounts }]) => all.filter(({ id }) => accounts.some(({ harness }) => harness === id)));
      const harness = await pickHarness(able, "Add an account for which agent?");
      const name = harness && (await askFor("A name for the account, such as work."))?.trim();
      if (!harness || !name) return;
      await sidecar.call("accounts/add", { harness, name });
      forgetDraft(name);
      showMessage("Information", `Added the account "${name}". Sign in when it first starts.`, [
        ["Start It", () => starter.start({ harness, account: name })],
      ]);
    },
    renameAccount: async () => {
      const account = await pickAccount("Rename which account?", { added: true });
      const to = account && (await askFor("The account's new name.", account.name))?.trim();
      if (!account || !to || to === account.name) return;
      await sidecar.call("accounts/rename", { harness: account.harness, name: account.name, to });
      forgetDraft(to);
      showStatus(`The account is now "${to}"`);
    },
    removeAccount: async () => {
      const account = await pickAccount("Remove which account?", { added: true });
      if (!account || !(await confirm(`Remove the account "${account.name}"?`, `Its folder stays: ${account.folder}`, "Remove"))) return;
      await sidecar.call("accounts/remove", { harness: account.harness, name: account.name });
      showStatus(`The account "${account.name}" is removed`);
    },
  };
}
