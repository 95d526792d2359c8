/** The hosts that the person's package managers use. Each is asked when first needed, and its answer is cached. */

import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { tryOr } from "../../lib/errors.ts";
import { textOrEmpty } from "../../lib/files/read.ts";
import { type Env, type Home, writeAtomically } from "../../lib/home.ts";
import { isFolder, isWithinAny, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { cacheFolder, stillHidden, userFolders } from "../boundary/policy.ts";
import { pathWithout } from "../boundary/trusted-path.ts";
import { errorResponse, parseRequest } from "../network/http.ts";
import { closedAddresses } from "../network/local.ts";
import { allows, authorityOf, type Destination, destinationOf } from "../network/rules.ts";
import { findSandbox } from "../platform/find.ts";
import { PROCEED, startProcess } from "../platform/process.ts";
import { findBash, NOTHING_ALLOWED, type Sandbox, type SandboxPolicy } from "../platform/sandbox.ts";
import { makeTempFolder } from "../platform/temp-folder.ts";
import { runsScripts } from "../toolchains/environment.ts";
import { URL_VARIABLES } from "../toolchains/proxy-variables.ts";
import { expandPath, findProgram } from "../toolchains/toolchain.ts";
import { MANAGERS, type Manager, WHILE_ASKING } from "./managers.ts";

const ASK_MS = 20_000;
const MAX_ANSWER_BYTES = 2_000_000;
const FETCH_MS = 8_000;
const HOUR_MS = 3_600_000;
/** For settings that no fingerprint covers. An empty answer may have been a passing failure. */
const KEPT_MS = { answer: 7 * 24 * HOUR_MS, nothing: HOUR_MS };

interface RegistryContext {
  env: Env;
  home: Home;
}

/** One command's view of the registries. */
export class Registries {
  /** What has been learned so far. */
  readonly rules = new Set<string>();
  readonly #writable: string[];
  readonly #env: Env;
  readonly #urls = new Map<Manager, Promise<string[]>>();
  readonly #used: Set<Manager>;

  constructor(
    private readonly context: RegistryContext,
    private readonly boundary: Boundary,
    private readonly command = "",
  ) {
    const writable = [...userFolders(boundary, []), cacheFolder(boundary)];
    // What a command could have written is closed to a manager, which would fail on a variable that leads there.
    const namesWritable = (value = "") =>
      [...value.split(":"), ...value.split(/[\s:=,"']/)].some(
        (word) => isAbsolute(word) && isWithinAny(realPath(word), writable),
      );
    const kept = Object.entries(context.env).filter(
      ([name, value]) => !namesWritable(value) && !boundary.keyVariables.includes(name),
    );
    this.#writable = writable;
    this.#env = { HOME: "/nonexistent", ...Object.fromEntries(kept), PATH: pathWithout(writable, context.env) };
    const words = new Set(command.split(/[^\w-]+/));
    const isNamed = ({ programs, aliases = [] }: Manager) => [...programs, ...aliases].some((name) => words.has(name));
    this.#used = new Set(MANAGERS.filter(isNamed));
  }

  /** The managers that the command names are asked first, since asking them all takes seconds. */
  async include(destination: Destination): Promise<boolean> {
    const isAmong = (urls: string[]) => {
      for (const rule of rulesOf(urls)) this.rules.add(rule);
      return allows(rulesOf(urls), destination);
    };
    const isRegistry = async (manager: Manager) =>
      isAmong(await this.#registriesOf(manager)) && !!this.#used.add(manager);
    const isDownloadHost = async (manager: Manager) => isAmong(await this.#downloadHostsOf(manager));
    const any = (managers: Manager[], test: typeof isRegistry) =>
      Promise.any(managers.map(async (manager) => (await test(manager)) || Promise.reject())).catch(() => false);
    const used = [...this.#used];
    return (
      (await any(used, isRegistry)) ||
      (await any(used, isDownloadHost)) ||
      (await any(MANAGERS, isRegistry)) ||
      (runsScripts(this.command) && (await any(MANAGERS, isDownloadHost)))
    );
  }

  #registriesOf(manager: Manager): Promise<string[]> {
    return this.#urls
      .getOrInsertComputed(manager, async () => {
        const env = this.#env;
        const isOwn = (path: string) => isAbsolute(path) && !isWithinAny(realPath(path), this.#writable);
        const programs = manager.programs.flatMap((name) => findProgram(name, env) ?? []).filter(isOwn);
        if (programs.length === 0) return [];
        const named = manager.files.map((file) => expandPath(file, env)).filter((file) => isAbsolute(file));
        const files = named.flatMap((path) =>
          isFolder(path) ? readdirSync(path).map((name) => join(path, name)) : path,
        );
        const values = Object.entries(env).flatMap(([name, value = ""]) =>
          manager.variables?.test(name) ? value : [],
        );
        const direct = values.flatMap(urlsIn);
        // The program would read that file too.
        if (env.HOME !== "/nonexistent" && !files.every(isOwn)) return direct;
        const settings = files.filter(isOwn).map((file) => textOrEmpty(file).replace(/<!--.*?-->/gs, ""));
        const sandbox = await findSandbox(this.context.env);
        const { writable, secrets } = this.boundary;
        const closed = [...this.#writable, ...secrets];
        const answers = (sandbox.level === "none" ? [] : programs).map((program) => {
          const question = [realPath(program), statSync(program).mtimeMs, env.HOME, settings, values, writable];
          return cached(this.context, question, () => ask(manager, program, { env, sandbox, closed }));
        });
        return [...direct, ...matchesIn(settings.join("\n"), manager.patterns), ...(await Promise.all(answers)).flat()];
      })
      .catch(() => []);
  }

  async #downloadHostsOf(manager: Manager): Promise<string[]> {
    const { downloads } = manager;
    if (!downloads) return [];
    const learned = [...new Set(await this.#registriesOf(manager))].map((registry) =>
      cached(this.context, registry + downloads.page, async () => {
        const response = await fetch(registry + downloads.page, { signal: AbortSignal.timeout(FETCH_MS) });
        if (!response.ok) return [];
        const urls = [response.url, ...matchesIn(await startOf(response), [downloads.pattern])];
        return urls.map((url) => new URL(url).origin);
      }),
    );
    return (await Promise.all(learned)).flat();
  }
}

/** By what was asked. */
const CacheFile = z.record(z.string(), z.object({ until: z.number(), urls: z.array(z.string()) })).catch({});

const pending = new Map<string, Promise<string[]>>();

function cached({ home }: RegistryContext, question: unknown, find: () => Promise<string[]>): Promise<string[]> {
  const [file, key] = [join(home.stateDir, "registries.json"), Bun.SHA256.hash(JSON.stringify(question), "hex")];
  function read() {
    const all = CacheFile.parse(tryOr(() => JSON.parse(textOrEmpty(file)), {}));
    return Object.fromEntries(Object.entries(all).filter(([, { until }]) => until > Date.now()));
  }
  async function findAndCache() {
    const urls = [...new Set(await find().catch(() => []))];
    const until = Date.now() + (urls.length > 0 ? KEPT_MS.answer : KEPT_MS.nothing);
    try {
      writeAtomically(file, JSON.stringify({ ...read(), [key]: { until, urls } }), 0o600);
    } catch {
      // It is then asked again.
    }
    return urls;
  }
  const known = read()[key];
  if (known) return Promise.resolve(known.urls);
  return pending.getOrInsertComputed(key, () => findAndCache().finally(() => pending.delete(key)));
}

/** With no login or query, which may be secret. A name alone stands for its https URL. */
export function urlsIn(text: string): string[] {
  const found = /^[\w-]+(\.[\w-]+)+$/.test(text) ? [`https://${text}`] : text.match(/https?:\/\/[^\s"'`<>,|\\]+/g);
  return (found ?? []).flatMap((typed) => {
    const url = URL.parse(typed);
    return url && destinationOf(url) ? url.origin + url.pathname.replace(/\/?$/, "/") : [];
  });
}

const matchesIn = (text: string, patterns: RegExp[] = []) =>
  patterns.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, found = ""]) => urlsIn(found)));

/** A registry on plain HTTP often sends its clients on to HTTPS. */
const rulesOf = (urls: string[]) =>
  urls
    .flatMap((url) => destinationOf(new URL(url)) ?? [])
    .flatMap(({ host, port }) => (port === 80 ? [80, 443] : [port]).map((port) => authorityOf({ host, port })));

async function startOf({ body }: Response): Promise<string> {
  let text = "";
  for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += piece;
    if (text.length > MAX_ANSWER_BYTES) break;
  }
  return text;
}

interface AskOptions {
  env: Env;
  sandbox: Sandbox;
  closed: string[];
}

async function outputOf(commandLine: string[], env: Env): Promise<string> {
  let said = "";
  function onOutput(text: string) {
    if (said.length < MAX_ANSWER_BYTES) said += text;
  }
  const { ended, stop } = startProcess(commandLine, env, onOutput, undefined, () => PROCEED);
  const timer = setTimeout(stop, ASK_MS);
  await ended.finally(() => clearTimeout(timer));
  return said;
}

/**
 * Runs a package manager in the sandbox, with all that commands can write hidden: an editable install, a linked package
 * or a plugin would make it load the project's code. Some name their registry only when they fail to reach it, so each
 * gets a proxy that refuses everything.
 */
export async function ask({ questions, patterns, input = "" }: Manager, program: string, options: AskOptions) {
  const { env, sandbox, closed } = options;
  const tried: string[] = [];
  await using refusingProxy = createServer((client) => {
    client.on("error", () => {});
    client.once("data", (head) => {
      const { destination, plain } = parseRequest(head.toString("latin1")) ?? {};
      if (destination) tried.push(`${plain ? "http" : "https"}://${authorityOf(destination)}/`);
      client.end(errorResponse(403, "only asking"));
    });
  });
  await once(refusingProxy.listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${(refusingProxy.address() as AddressInfo).port}`;
  const proxies = { ...Object.fromEntries(URL_VARIABLES.map((name) => [name, proxy])), NO_PROXY: "", no_proxy: "" };

  await using scratch = makeTempFolder();
  const policy: SandboxPolicy = {
    ...NOTHING_ALLOWED,
    // Managers look for a project in every folder above their own, and / has none above it.
    cwd: "/",
    write: [scratch.path],
    hide: closed.flatMap((path) => stillHidden(path, [scratch.path])),
    network: sandbox.holdsNetwork ? "loopback" : "none",
    closedAddresses: closedAddresses(env),
  };
  const variables = { ...env, ...WHILE_ASKING, ...proxies, TMPDIR: scratch.path };
  const answers = questions(scratch.path).map((args) => {
    const command = [findBash(), "--norc", "-c", 'printf %s "$0" | "$@"', input, program, ...args];
    return outputOf(sandbox.wrap(policy, command), variables);
  });
  const said = (await Promise.all(answers)).join("\n");
  return patterns ? matchesIn(said, patterns) : tried;
}
