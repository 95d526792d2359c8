/** /login and /logout. */

import type { Result } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { confirm, type Page, type Paragraph, type Row, type ViewerControls } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";
import { modelsPage } from "../models/index.ts";
import { signInWithBrowser } from "./sign-in-terminal.ts";
import { describeRemoved, describeSignIn } from "./sign-in-words.ts";
import {
  ANOTHER_SERVER,
  addressQuestion,
  type CheckedAccount,
  checkModel,
  type ListedProvider,
  listProviders,
  NAME_QUESTION,
  type Unaddressed,
  verdict,
} from "./wording.ts";

export const mount: Mount = (context) => {
  // The argument only says where the list starts. It is never shown, in case it is a key.
  context.addCommand("login", (_, provider) => context.showPage(signInPage(context, provider.toLowerCase())));
  context.addCommand("logout", () => context.showPage(signOutPage(context)));
};

type ListedAccount = Result<"accounts.list">["accounts"][number];

const DEFAULT_NAME = "default";

const signInPage = (context: TerminalContext, start?: string): Page => ({
  title: "Sign in",
  // A key that is pasted a step too early must not show.
  filter: "none",
  async load() {
    const { providers, withoutAddress, accounts } = await listProviders(context.client, !start);
    const accountsOf = ({ name }: ListedProvider) => accounts.filter(({ provider }) => provider === name);
    return {
      summary: ["Choose a provider. Its key is stored on this machine, and sent only to the address beside it."],
      rows: [
        ...providers.flatMap((provider) => [
          {
            ...providerRow(context, provider, accountsOf(provider)),
            about: provider.about,
          },
          ...openRouterRow(context, provider),
        ]),
        ...[...withoutAddress, undefined].map((provider) => newServerRow(context, provider)),
      ],
      start,
    };
  },
});

function providerRow(context: TerminalContext, provider: ListedProvider, accounts: ListedAccount[]): Row {
  const begin = (viewer: ViewerControls, name = DEFAULT_NAME, check = true) =>
    provider.signIn === "ChatGPT"
      ? continueInBrowser(context, viewer, provider, { name, check })
      : signIn(context, viewer, provider, accounts, { name, check });
  async function addNamed(viewer: ViewerControls) {
    let name = "";
    const text: Paragraph[] = [
      { text: "A name for the account, such as work", tone: "strong" },
      "The sign-in or key comes next.",
    ];
    const accept = (answer: string) => {
      name = answer.trim() || DEFAULT_NAME;
    };
    if (await viewer.ask({ text, accept })) await begin(viewer, name);
  }
  return {
    id: provider.name,
    mark: accounts.length > 0 ? MARKS.good : undefined,
    label: provider.label,
    actions: [
      { key: "enter", label: "sign in", run: (viewer) => begin(viewer) },
      { key: "ctrl+s", label: "skip the check", run: (viewer) => begin(viewer, DEFAULT_NAME, false) },
      ...(accounts.length > 0 ? [{ key: "ctrl+n", label: "add a named account", run: addNamed } as const] : []),
    ],
  };
}

/** OpenRouter takes a key too, so its sign-in has a row of its own. */
function openRouterRow(context: TerminalContext, provider: ListedProvider): Row[] {
  if (provider.signIn !== "OpenRouter") return [];
  const run = (viewer: ViewerControls) =>
    continueInBrowser(context, viewer, provider, { name: DEFAULT_NAME, check: true });
  return [
    {
      id: "openrouter sign-in",
      label: "Continue with OpenRouter",
      about: provider.origin,
      actions: [{ key: "enter", label: "sign in", run }],
    },
  ];
}

/** For a built-in provider that has no address yet, or else for any server. */
function newServerRow(context: TerminalContext, provider: Unaddressed | undefined): Row {
  async function add(viewer: ViewerControls) {
    const ask = (text: string, accept: (answer: string) => unknown) =>
      viewer.ask({ text: [{ text, tone: "strong" }], accept });
    let name = provider?.name ?? "";
    let added: ListedProvider | undefined;
    if (!provider && !(await ask(NAME_QUESTION, (answer) => (name = answer)))) return;
    const answered = await ask(addressQuestion(provider), async (baseUrl) => {
      added = await context.client.call("accounts.addServer", { name, baseUrl });
      context.note(`Added ${added.name} to "providers" in config.json.`);
    });
    if (answered && added) await signIn(context, viewer, added, [], { name: DEFAULT_NAME, check: true });
  }
  return {
    id: provider?.name ?? "another server",
    label: provider?.label ?? ANOTHER_SERVER.label,
    about: provider?.example ?? ANOTHER_SERVER.about,
    actions: [{ key: "enter", label: "add", run: add }],
  };
}

async function signIn(
  context: TerminalContext,
  viewer: ViewerControls,
  provider: ListedProvider,
  accounts: ListedAccount[],
  { name, check }: { name: string; check: boolean },
) {
  const { client } = context;
  let stored: Result<"accounts.add"> | undefined;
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
      if (check) viewer.say("Checking the key…");
      stored = await client.call("accounts.add", { provider: provider.name, name, key, check });
      for (const notice of stored.notices) context.note(notice, "warning");
      const said = `Stored the key of ${provider.name} account "${name}".${await whichIsUsed(context, provider, name)}`;
      context.note(said);
      viewer.say(said);
    },
  });
  if (answered) await chooseModel(context, viewer, provider, stored, check);
}

async function continueInBrowser(
  context: TerminalContext,
  viewer: ViewerControls,
  provider: ListedProvider,
  { name, check }: { name: string; check: boolean },
) {
  const said = await signInWithBrowser(context, viewer, {
    provider: provider.name,
    service: provider.signIn ?? provider.label,
    name,
  });
  if (said === undefined) return;
  context.note(said + (await whichIsUsed(context, provider, name)));
  await chooseModel(context, viewer, provider, { name, answered: null }, check);
}

async function chooseModel(
  context: TerminalContext,
  viewer: ViewerControls,
  provider: ListedProvider,
  stored: CheckedAccount | undefined,
  check: boolean,
) {
  const { client, session } = context;
  // A session that had no model may have one now.
  await session.configure();
  const onChosen = (model: string) =>
    context.attempt(async () => {
      if (!check) return;
      const { problem, notices } = await checkModel(client, model, stored);
      context.note([...notices, verdict(model, problem)].join("\n"), problem ? "warning" : "info");
    });
  viewer.open(modelsPage(context, { provider: provider.name, onChosen }));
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
    async function remove(viewer: ViewerControls, provider: string, name: string, isSignIn: boolean) {
      const question = `Delete the key of ${provider} account "${name}"?`;
      const text = isSignIn ? `Sign out of ${provider} account "${name}"?` : question;
      if (!(await confirm(viewer, [{ text, tone: "strong" }]))) return;
      const removed = await client.call("accounts.remove", { provider, name });
      await session.configure();
      viewer.say(describeRemoved(provider, name, removed));
    }
    return {
      summary: accounts.flatMap(({ variable }) =>
        variable ? { text: `${variable} is set, and is used until you unset it.`, tone: "muted" as const } : [],
      ),
      empty: "No key is stored.",
      rows: accounts
        .filter(({ variable }) => !variable)
        .map(({ provider, name, origin, signIn, isDefault }) => ({
          id: `${provider}/${name}`,
          label: `${provider} · ${name}`,
          about: signIn ? describeSignIn(signIn) : (origin ?? "its key is missing"),
          note: isDefault ? "in use" : undefined,
          actions: [
            {
              key: "enter",
              label: signIn ? "sign out" : "delete its key",
              run: (viewer) => remove(viewer, provider, name, !!signIn),
            },
          ],
        })),
    };
  },
});
