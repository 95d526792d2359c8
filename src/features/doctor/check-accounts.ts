import { messageOf } from "../../lib/errors.ts";
import { readAccounts, secretsPath } from "../../providers/account-files.ts";
import { accountsOf, chooseAccount } from "../../providers/accounts.ts";
import { ownCredentials } from "../../providers/keys.ts";
import { allProviders } from "../../providers/providers.ts";
import { type Check, exposure } from "./check.ts";

/** Takes up each key as a run would, and sends none. */
export const checkAccounts: Check = (services) => {
  const { home, env } = services;
  const config = services.userConfig();
  services.redactor.learn(ownCredentials(config, services));
  const providers = allProviders(config, env);
  const usable: string[] = [];
  const problems = exposure(secretsPath(home));

  for (const provider of providers) {
    for (const name of accountsOf(provider, services)) {
      try {
        chooseAccount(provider, name, services);
        usable.push(`${provider.name} (${name})`);
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
  }
  for (const { provider } of readAccounts(home)) {
    if (providers.some(({ name }) => name === provider)) continue;
    problems.push(`A key is stored for ${provider}, which is no longer a provider. Run \`xagent logout ${provider}\`.`);
  }
  return {
    status: problems.length > 0 ? "warning" : "ok",
    summary: usable.length > 0 ? `Keys for ${usable.join(", ")}.` : "No usable key is stored or in the environment.",
    details: problems,
  };
};
