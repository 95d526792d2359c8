/** The checks that `xagent doctor` always runs. A feature adds its own with `Feature.check`. */

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { counted } from "../../lib/text.ts";
import { readAccounts, secretsPath, signInsPath } from "../../providers/account-files.ts";
import { accountsOf, chooseAccount } from "../../providers/accounts.ts";
import { REPLAY, splitRef } from "../../providers/built-in.ts";
import { configuredModel, noModelError } from "../../providers/default-model.ts";
import { ownCredentials } from "../../providers/keys.ts";
import { resolveModel } from "../../providers/model-names.ts";
import { openModel } from "../../providers/open-model.ts";
import { toolRoundTrip } from "../../providers/probe.ts";
import { allProviders, findProvider, originOf } from "../../providers/providers.ts";
import { configPath } from "../../runtime/config.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import { findBash, MINIMAL_PATH } from "../../sandbox/platform/sandbox.ts";
import { proveSandbox } from "../../sandbox/prove.ts";
import { DamagedSession, damagedSessions } from "../../store/damage.ts";
import { storePath } from "../../store/store.ts";
import { ripgrepPath } from "../files/index.ts";
import { findFiles } from "./files.ts";
import { countProblems, describeLoaded } from "./wording.ts";

export const Finding = z.object({
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  summary: z.string(),
  details: z.array(z.string()).optional(),
  proof: z
    .object({
      level: z.enum(["full", "reduced", "none"]),
      mechanism: z.string(),
      probes: z.array(z.object({ name: z.string(), held: z.boolean() })),
      open: z.array(z.string()).describe("What this level does not stop."),
      reason: z.string().optional(),
    })
    .optional()
    .describe("The sandbox check's."),
});
export type Finding = z.infer<typeof Finding>;

export interface CheckOptions {
  model?: string | undefined;
  account?: string | undefined;
  cwd: string;
}

/** What it throws is reported as its failure, so the message should say what to do. */
export type Check = (services: Services, options: CheckOptions) => Finding | Promise<Finding>;

/** Says what to do if other users of the machine can open `path`. */
function permissionWarnings(path: string): string[] {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat && stat.mode & 0o077 ? [`${path} is open to other users. Close it with chmod go-rwx.`] : [];
}

const checkConfig: Check = (services) => {
  const path = configPath(services.home);
  // This also reads the variables that hold their addresses.
  allProviders(services.userConfig(), services.env);
  return { status: "ok", summary: existsSync(path) ? `${path} is valid.` : `There is no ${path}; the defaults apply.` };
};

const checkStore: Check = ({ store, home }) => {
  const path = storePath(home.stateDir);
  const faults = store.sql
    .all<{ integrity_check: string }>("PRAGMA integrity_check(5)")
    .flatMap(({ integrity_check: line }) => (line === "ok" ? [] : line));
  if (faults.length > 0) {
    return {
      status: "failed",
      summary: `${path} is damaged. \`xagent doctor --salvage\` copies what can be read into a new one.`,
      details: [...faults, ...damagedSessions(store.sql).map((id) => `The session ${id} is damaged.`)],
    };
  }
  const damaged = damagedSessions(store.sql);
  if (damaged.length > 0) {
    return {
      status: "failed",
      summary: `${path} holds ${counted(damaged.length, "damaged session")}.`,
      details: damaged.map((id) => new DamagedSession(id).message),
    };
  }
  // SQLite opens a read-only file without complaint, and only a write finds that out.
  store.transaction(() => {
    store.settings.set("doctor", "");
    store.settings.remove("doctor");
  });
  const details = permissionWarnings(home.stateDir);
  return { status: details.length > 0 ? "warning" : "ok", summary: `${path} is intact and writable.`, details };
};

/** Loads each key as a run would, and sends none. */
const checkAccounts: Check = (services) => {
  const { home, env } = services;
  const config = services.userConfig();
  services.redactor.learn(ownCredentials(config, services));
  const providers = allProviders(config, env);
  const usable: string[] = [];
  const problems = [secretsPath(home), signInsPath(home)].flatMap((path) => permissionWarnings(path));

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

/** Which model a run would get. Nothing is sent. */
const checkModel: Check = async (services, options) => {
  const config = services.userConfig();
  const named = options.model ?? configuredModel(config, services);
  if (named === undefined) {
    const [summary = "", ...details] = noModelError().message.split(/\n\s*- /);
    return { status: "warning", summary, details };
  }
  const ref = await resolveModel(named, config, services);
  const name = splitRef(ref).provider;
  if (name === REPLAY) return { status: "ok", summary: `${ref} is a recording.` };
  const provider = findProvider(name, config, services.env);
  const { account } = chooseAccount(provider, options.account, services);
  const key = account === null ? "no key" : `the account "${account}"`;
  return { status: "ok", summary: `${ref}, at ${originOf(provider.baseUrl)}, with ${key}.` };
};

/** A tool call and its result: all that a run needs of the service. */
export const checkLive: Check = async (services, options) => {
  const config = services.userConfig();
  const choice = { model: options.model ?? configuredModel(config, services), account: options.account };
  const model = await openModel({ ...choice, workingDirectory: process.cwd() }, config, services);
  if (splitRef(model.ref).provider === REPLAY)
    return { status: "skipped", summary: "A recording has no service to ask." };
  const details: string[] = [];
  const usedResult = await toolRoundTrip(model, (notice) => details.push(notice));
  const how = usedResult ? "and answered from its result" : "but its answer did not use the result";
  const summary = `${model.ref} called a tool, ${how}. Its context window is taken as ${model.contextWindow} tokens.`;
  return { status: usedResult ? "ok" : "warning", summary, details };
};

/** It runs in `/`, away from any repository's configuration. */
function versionOf(program: string, PATH = MINIMAL_PATH): string {
  const { success, stdout, stderr } = Bun.spawnSync([program, "--version"], {
    cwd: "/",
    env: { PATH },
    timeout: 10_000,
  });
  if (!success) throw new Error(stderr.toString().trim() || `${program} did not succeed`);
  return stdout.toString().split("\n", 1).join("");
}

const checkRipgrep: Check = ({ home }) => {
  const path = ripgrepPath(home);
  try {
    return { status: "ok", summary: `${versionOf(path)}, built in.` };
  } catch (error) {
    throw new Error(
      `The built-in ripgrep does not run (${messageOf(error)}). Set XAGENT_HOME to a folder where programs may run.`,
    );
  }
};

const checkGit: Check = (services) => {
  const PATH = trustedPath(services);
  const git = Bun.which("git", { PATH });
  if (git) return { status: "ok", summary: `${versionOf(git, PATH)}.` };
  return {
    status: "warning",
    summary: "git is not on the PATH, outside the workspace. Install it, so that the agent can see history and commit.",
  };
};

const checkShell: Check = () => {
  const bash = findBash();
  return { status: "ok", summary: `${versionOf(bash)}, at ${bash}.` };
};

const checkSandbox: Check = async (services) => {
  const proof = await proveSandbox(services);
  const { level, mechanism, probes, open, reason } = proof;
  const details = [
    ...(reason ? [reason] : []),
    ...probes.map(({ name, held }) => `${held ? "Proved" : "NOT SO"}: ${name}`),
    ...open.map((gap) => `Left open: ${gap}`),
  ];
  if (level === "none") {
    const summary = "There is no sandbox here, so a command runs only on a person's yes or with Full Permission.";
    return { status: "failed", summary, details, proof };
  }
  const status = !probes.every(({ held }) => held) ? "failed" : level === "full" ? "ok" : "warning";
  return { status, summary: `Level ${level}, by ${mechanism}.`, details, proof };
};

const checkFiles: Check = async (services, { cwd }) => {
  const files = await findFiles(cwd, services);
  if (files.length === 0)
    return { status: "ok", summary: "No instructions, skills, servers or hooks were found here." };
  const root = boundaryAt(cwd, services).root;
  const shorten = (text: string) => text.replaceAll(`${root}/`, "").replaceAll(`${homedir()}/`, "~/");
  const count = countProblems(files);
  const lines = files.flatMap(({ path, kind, loaded, note }) => {
    const facts = [loaded > 0 && counted(loaded, kind), note].filter(Boolean);
    return loaded > 0 || note ? `${path}: ${facts.join("; ")}` : [];
  });
  const problems = files.flatMap(({ path, problems }) => problems.map((problem) => `Problem in ${path}: ${problem}`));
  return {
    status: count > 0 ? "warning" : "ok",
    summary: `Loaded ${describeLoaded(files) || "nothing"}${count > 0 ? `, with ${counted(count, "problem")}` : ""}.`,
    details: [...new Set(problems), ...lines].map(shorten),
  };
};

/** A check comes after those that it depends on. */
export const CHECKS: Record<string, Check> = {
  config: checkConfig,
  store: checkStore,
  accounts: checkAccounts,
  model: checkModel,
  ripgrep: checkRipgrep,
  git: checkGit,
  shell: checkShell,
  sandbox: checkSandbox,
  files: checkFiles,
};
