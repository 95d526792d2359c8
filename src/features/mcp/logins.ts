/** Logins are stored with xagent's own secrets, one file for each URL, so a token is sent only to its own URL. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { makePrivateFolder } from "../../lib/home.ts";
import { readJsonFile, replaceFile } from "../../lib/json.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";

export interface McpLogin {
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
  discovery?: OAuthDiscoveryState | undefined;
  /** What the last sign-in asked for. */
  askedScope?: string | undefined;
  /** Set once the server has refused a request for too narrow a scope. Later sign-ins ask for this too. */
  widerScope?: string | undefined;
}

const folderOf = ({ home }: Services) => join(home.accountDir, "mcp-logins");
const pathOf = (services: Services, url: string) => join(folderOf(services), `${Bun.SHA256.hash(url, "hex")}.json`);

function learnSecrets({ redactor }: Services, { client, tokens }: McpLogin) {
  const secrets = [client?.client_secret, tokens?.access_token, tokens?.refresh_token, tokens?.id_token];
  redactor.learn(secrets.filter((secret) => typeof secret === "string"));
}

/** Read anew each time, since another process may have signed in or refreshed the tokens. */
export function readLogin(services: Services, url: string): McpLogin {
  const login: McpLogin = readJsonFile(pathOf(services, url), JsonObject);
  learnSecrets(services, login);
  return login;
}

export function writeLogin(services: Services, url: string, login: McpLogin) {
  learnSecrets(services, login);
  makePrivateFolder(folderOf(services));
  replaceFile(pathOf(services, url), JSON.stringify(login), 0o600);
}

export function removeLogin(services: Services, url: string): boolean {
  const path = pathOf(services, url);
  const existed = existsSync(path);
  rmSync(path, { force: true });
  return existed;
}
