import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { confirm, type Page, type ViewerControls } from "../../../ui/terminal/page.ts";

export const signOutPage = ({ client, session }: TerminalContext): Page => ({
  title: "Sign out",
  async load() {
    const { accounts } = await client.call("accounts.list", {});
    async function remove(viewer: ViewerControls, provider: string, name: string) {
      const whose = `the key of ${provider} account "${name}"`;
      if (!(await confirm(viewer, [{ text: `Delete ${whose}?`, tone: "strong" }]))) return;
      await client.call("accounts.remove", { provider, name });
      await session.configure();
      viewer.say(`Deleted ${whose}. It stays valid until you revoke it.`);
    }
    return {
      summary: accounts.flatMap(({ variable }) =>
        variable ? { text: `${variable} is set, and is used until you unset it.`, tone: "muted" as const } : [],
      ),
      empty: "No key is stored.",
      rows: accounts
        .filter(({ variable }) => !variable)
        .map(({ provider, name, origin, isDefault }) => ({
          id: `${provider}/${name}`,
          label: `${provider} · ${name}`,
          about: origin ?? "its key is missing",
          note: isDefault ? "in use" : undefined,
          actions: [{ key: "enter", label: "delete its key", run: (viewer) => remove(viewer, provider, name) }],
        })),
    };
  },
});
