/** One command's way out: its proxy, which hosts that lets through, and what it has refused. */
import type { Boundary } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import type { Access } from "../grants.ts";
import { allowedRules } from "./allowed.ts";
import { grantBrings } from "./grant-hosts.ts";
import { startProxy } from "./proxy.ts";
import { Registries } from "./registries.ts";
import { allows, type Destination, netGrant, ruleFor } from "./rules.ts";

/** A command may try new hosts without end. */
const MAX_QUESTIONS = 50;

/** Who has the say on a host that nothing allows yet. */
export interface HostGate {
  /** The session whose remembered answers count. */
  session?: string | undefined;
  /** Whether the command may reach what `rule` names. `ended` aborts with the command. */
  ask(rule: string, ended: AbortSignal): Promise<boolean>;
  onMisled(host: string, addressRule: string): void;
}

interface Subject {
  text: string;
  boundary: Boundary;
  access: Access[];
}

export async function startCommandProxy(subject: Subject, services: Services, gate: HostGate, announcedOnly: boolean) {
  const { text, boundary, access } = subject;
  const { env, store } = services;
  const registries = new Registries(services, boundary, text);
  const ended = new AbortController();
  const granted = access.flatMap(({ hosts }) => hosts);
  const rules = () => [...allowedRules(store, boundary, gate.session), ...granted, ...registries.rules];
  const answers = new Map<string, Promise<boolean>>();
  let asking: Promise<unknown> = Promise.resolve();

  /** One question at a time, and one for all the connections to a host. An answer holds until the command ends. */
  function ask(destination: Destination): Promise<boolean> | false {
    const rule = ruleFor(destination);
    if (!answers.has(rule) && answers.size >= MAX_QUESTIONS) return false;
    return answers.getOrInsertComputed(rule, () => {
      const answer = asking.then(async () => {
        if (allows(rules(), destination)) return true;
        const isAllowed = await gate.ask(rule, ended.signal).catch(() => false);
        if (isAllowed) granted.push(rule);
        return isAllowed;
      });
      asking = answer;
      return answer;
    });
  }

  const isAllowed = async (destination: Destination) =>
    allows(rules(), destination) ||
    access.some(({ name }) => !(name in boundary.grants) && grantBrings(name, destination, env)) ||
    (await registries.include(destination)) ||
    ask(destination);

  const proxy = await startProxy(
    {
      env,
      rules,
      whyRefused: async (destination) =>
        (await isAllowed(destination)) ? undefined : `the host is not allowed (${netGrant(ruleFor(destination))})`,
      onMisled: ({ host }, address) => gate.onMisled(host, ruleFor(address)),
    },
    { announcedOnly },
  );
  return {
    ...proxy,
    /** Resolves once no question is left open. */
    async close() {
      ended.abort();
      proxy.close();
      await asking;
    },
  };
}
