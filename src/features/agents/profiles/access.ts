import { READING_TOOLS } from "./built-in.ts";
import {
  KNOWN_TOOLS,
  READ_ONLY_TOOLS,
  toolsHolding,
  toolsNamed,
  toolsResembling,
  withEquivalents,
} from "./tool-names.ts";

const overlap = (had: string[] | null, list: string[]) => [
  ...(had ? new Set(had).intersection(new Set(list)) : new Set(list)),
];

/** What a profile may use. It starts as all that the parent has, and every operation can only take away. */
export class Access {
  #tools: string[] | null = null;
  #plugins: string[] | null = null;
  readonly #denied = new Set<string>();
  readonly warnings = new Set<string>();

  /** A name that is not understood stays as written, so that it can match only a tool of exactly that name. */
  allowOnly(names: string[]) {
    const tools = names.flatMap((name) => {
      const known = toolsNamed(name.replace(/\(\*\)$/, ""));
      if (known?.length) return known;
      const why = name.includes("(") ? "allows nothing: a tool cannot be allowed in part" : "is not a built-in tool";
      this.warnings.add(`"${name}" ${why}.`);
      return [name];
    });
    this.#tools = overlap(this.#tools, tools);
  }

  allowPlugins(names: string[]) {
    this.#plugins = overlap(this.#plugins, names);
  }

  readOnly(why?: string) {
    this.#tools = overlap(this.#tools, READ_ONLY_TOOLS);
    if (why) this.warnings.add(`It can only read, because ${why}.`);
  }

  deny(written: string) {
    const name = written.replace(/\(.*/s, "").trim();
    if (name !== written) this.warnings.add(`"${written}" takes all of ${name} away: a tool cannot be denied in part.`);
    const known = toolsNamed(name);
    for (const tool of withEquivalents([...(known ?? toolsResembling(name)), ...toolsHolding(name)]))
      this.#denied.add(tool);
    if (known) return;

    // A server's or a pattern's tools cannot be listed here, and any other name could be another agent's for the shell.
    const isAddedTool = /^mcp[_:-]\S+$|^[\w.-]*\*$/i.test(name);
    this.#denied.add(name);
    this.#tools = overlap(this.#tools, isAddedTool ? KNOWN_TOOLS : READING_TOOLS);
    this.warnings.add(
      isAddedTool
        ? `"${name}" is denied, so only built-in tools are left.`
        : `It can at most read files, because "${name}" is denied and is no known tool. Correct the name, or remove it.`,
    );
  }

  result() {
    const tools = this.#tools?.filter((tool) => !this.#denied.has(tool)) ?? null;
    return { tools, disallowedTools: [...this.#denied], plugins: this.#plugins };
  }
}
