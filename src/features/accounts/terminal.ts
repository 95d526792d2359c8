/** /login and /logout. */

import type { Result } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { confirm, type Page, type Paragraph, type Row, type ViewerControls } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";
import { modelsPage } from "../models/index.ts";

export const mount: Mount = (context) => {
  // The argument only says where the list starts. It is never shown, in case it is a key.
  context.addCommand("login", (_, provider) => context.showPage(signInPage(context, provider.toLowerCase())));
  context.addCommand("logout", () => context.showPage(signOutPage(context)));
};

type AccountList = Result<"accounts.list">;
type ListedProvider = AccountList["providers"][number];
type ListedAccount = AccountList["accounts"][number];

const DEFAULT_NAME = "default";

const signInPage = (context: TerminalContext, start?: string): Page => ({
  title: "Sign in",
  // A key that is pasted a step too early must not show.
  filter: "none",
  async load() {
    const { providers, accounts } = await context.client.call("accounts.list", {});
    const accountsOf = ({ name }: ListedProvider) => accounts.filter(({ provider }) => provider === name);
    return {
      summary: ["Choose a provider. Its key is stored on this machine, and sent only to the address beside it."],
      rows: providers.map((provider) => providerRow(context, provider, accountsOf(provider))),
      start,
    };
  },
});

function providerRow(context: TerminalContext, provider: ListedProvider, accounts: ListedAccount[]): Row {
  async function addNamed(viewer: ViewerControls) {
    let name = "";
    const text: Paragraph[] = [{ text: "A name for the account, such as work", tone: "strong" }, "The key comes next."];
    const accept = (answer: string) => {
      name = answer.trim() || DEFAULT_NAME;
    };
    if (await viewer.ask({ text, accept })) await signIn(context, viewer, provider, accounts, name);
  }
  return {
    id: provider.name,
    mark: accounts.length > 0 ? MARKS.good : undefined,
    label: provider.label,
    about: provider.origin,
    actions: [
      { key: "enter", label: "sign in", run: (viewer) => signIn(context, viewer, provider, accounts, DEFAULT_NAME) },
      ...(accounts.length > 0 ? [{ key: "ctrl+n", label: "add a named account", run: addNamed } as const] : []),
    ],
  };
}

async function signIn(
  context: TerminalContext,
  viewer: ViewerControls,
  provider: ListedProvider,
  accounts: ListedAccount[],
  name: string,
) {
  const { client, session } = context;
  const replaces = accounts.some((account) => account.name === name && !account.variable);
  const remarks = [
    provider.needsKey
      ? provider.keysPage && `Get one at ${provider.keysPage}`
      : "Leave it empty if the server needs none.",
    `It is sent only to ${provider.origin}.`,
    replaces && `It replaces the key of the account "${name}".`,
  ];
  const answered = await viewer.ask({
    text: [{ text: `Paste your key for ${provider.label}`, tone: "strong" }, ...remarks.flatMap((text) => text || [])],
    secret: true,
    async accept(key) {
      if (!key && !provider.needsKey) return;
      await client.call("accounts.add", { provider: provider.name, name, key });
      const said = `Stored the key of ${provider.name} account "${name}".${await whichIsUsed(context, provider, name)}`;
      context.note(said);
      viewer.say(said);
    },
  });
  if (!answered) return;
  // A session that had no model may have one now.
  await session.configure();
  viewer.open(modelsPage(context, { provider: provider.name }));
}

async function whichIsUsed(
  { client }: TerminalContext,
  { name: provider }: ListedProvider,
  name: string,
): Promise<string> {
  const { accounts } = await client.call("accounts.list", {});
  const used = accounts.find((account) => account.provider === provider && account.isDefault);
  if (used?.variable) return ` ${used.variable} is set, and is used until you unset it.`;
  return used && used.name !== name ? ` Runs use "${used.name}" unless started with --account ${name}.` : "";
}

const signOutPage = ({ client, session }: TerminalContext): Page => ({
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
