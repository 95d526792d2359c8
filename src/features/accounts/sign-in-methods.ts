/** Signing in through a browser. The OAuth library is behind the `import()`s, so that only these methods load it. */
import * as z from "zod";
import type { BrowserSignIn } from "../../lib/browser-sign-in.ts";
import { newId } from "../../lib/ids.ts";
import { XagentError } from "../../protocol/errors.ts";
import { changeSignIns, storeKey } from "../../providers/account-files.ts";
import { loginCommand } from "../../providers/chatgpt-tokens.ts";
import { offerDefaultModel } from "../../providers/default-model.ts";
import { usableKey } from "../../providers/keys.ts";
import type { Provider } from "../../providers/provider.ts";
import { findProvider, signInOf } from "../../providers/providers.ts";
import { servedModels } from "../../providers/server-info.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { AccountName, SignInRecord } from "./schemas.ts";

const SignedIn = z.object({
  provider: z.string(),
  name: z.string(),
  signIn: SignInRecord.nullable().describe("Null for OpenRouter, whose sign-in stores a key."),
});
type SignedIn = z.infer<typeof SignedIn>;

/** By id, until the process ends. */
const signIns = new Map<string, BrowserSignIn<SignedIn>>();

function begun(signInId: string) {
  const signIn = signIns.get(signInId);
  if (signIn) return signIn;
  throw new XagentError("not_found", `This process began no sign-in ${signInId}. Call accounts.signIn first.`);
}

export const signInMethods = {
  "accounts.signIn": defineMethod({
    description:
      "Begins a sign-in with ChatGPT or OpenRouter, in place of any account of that name. Open `url` in a browser, then call `accounts.finishSignIn`.",
    params: z.strictObject({ provider: z.string().min(1), name: AccountName }),
    result: z.object({ signInId: z.string(), url: z.string() }),
    async handle({ provider: providerName, name }, { services, connection }) {
      const provider = findProvider(providerName, services.userConfig(), services.env);
      const service = signInOf(provider);
      if (!service) {
        throw new XagentError(
          "invalid_request",
          `${provider.name} has no sign-in. Only chatgpt and openrouter have one, at their own addresses. Store a key instead.`,
        );
      }
      const begin = service === "ChatGPT" ? withChatGpt : withOpenRouter;
      const { browser, url } = await begin(provider, name, services);
      const signInId = newId("signin");
      signIns.set(signInId, browser);
      connection.signal.addEventListener("abort", () => browser.cancel());
      return { signInId, url };
    },
  }),

  "accounts.finishSignIn": defineMethod({
    description: "Waits until the browser has come back and the account is stored, for 10 minutes at most.",
    params: z.strictObject({
      signInId: z.string(),
      redirectUrl: z.string().optional().describe("Where the browser ended, if it is on another machine."),
    }),
    result: SignedIn,
    handle: ({ signInId, redirectUrl }) => begun(signInId).finish(redirectUrl),
  }),

  "accounts.cancelSignIn": defineMethod({
    description: "Stops waiting for the browser.",
    params: z.strictObject({ signInId: z.string() }),
    result: z.object({}),
    async handle({ signInId }) {
      await begun(signInId).cancel();
      return {};
    },
  }),

  "accounts.allowBackground": defineMethod({
    description:
      "Records whether unattended runs may use a ChatGPT sign-in. Pass true only after you have asked the user, and they agreed.",
    params: z.strictObject({ name: AccountName, allow: z.boolean() }),
    result: z.object({}),
    handle: ({ name, allow }, { services }) =>
      changeSignIns(services.home, ({ accounts }) => {
        const signIn = accounts.find((account) => account.name === name);
        if (!signIn) throw new XagentError("not_found", `There is no such sign-in. Run \`${loginCommand(name)}\`.`);
        signIn.allowsBackground = allow;
        return {};
      }),
  }),

  "accounts.refresh": defineMethod({
    description: "Refreshes the tokens of a ChatGPT sign-in. Runs do this themselves when it is due.",
    params: z.strictObject({
      name: AccountName,
      expiresAt: z.number().optional().describe("Do nothing unless the stored token is the one that expires then."),
    }),
    result: z.object({}),
    async handle({ name, expiresAt }, { services }) {
      await (await import("./chatgpt.ts")).refresh(name, expiresAt, services);
      return {};
    },
  }),
};

async function withChatGpt(provider: Provider, name: string, services: Services) {
  const { beginSignIn } = await import("./chatgpt.ts");
  return beginSignIn(name, services, async ({ email, allowsBackground, tokens }): Promise<SignedIn> => {
    // Kept with the sign-in, so that no launch has to ask for them.
    const models = (await servedModels({ ...provider, apiKey: tokens?.access ?? null })) ?? [];
    await changeSignIns(services.home, ({ accounts }) => {
      const windows = models.flatMap(({ id, context_window }) => (context_window ? [[id, context_window]] : []));
      for (const account of accounts) if (account.name === name) account.windows = Object.fromEntries(windows);
    });
    const offered = models.find(({ id }) => id === provider.defaultModel) ?? models[0];
    const defaultModel = offered?.id ?? provider.defaultModel;
    offerDefaultModel({ ...provider, defaultModel }, services.userConfig(), services);
    return { provider: provider.name, name, signIn: { email, allowsBackground, hasEnded: false } };
  });
}

async function withOpenRouter(provider: Provider, name: string, services: Services) {
  const { beginSignIn } = await import("./openrouter.ts");
  return beginSignIn((given, origin): SignedIn => {
    const key = usableKey(given, "The key that OpenRouter gave");
    services.redactor.learn([key]);
    storeKey(services.home, { provider: provider.name, name }, { key, origin });
    offerDefaultModel(provider, services.userConfig(), services);
    return { provider: provider.name, name, signIn: null };
  });
}
