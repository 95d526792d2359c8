/** The one method table, and the types that clients get from it. */
import type * as z from "zod";
import { XagentError } from "../protocol/errors.ts";
import type { Feature } from "./feature.ts";
import type { Method } from "./method.ts";

/** app/features.ts adds `features` to this, so that a Client is typed by the list without importing it. @public */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging.
export interface Register {}

type Intersect<Union> = (Union extends unknown ? (value: Union) => void : never) extends (value: infer All) => void
  ? All
  : never;
type LoadersOf<F> = F extends { methods: infer Groups } ? Groups[keyof Groups] : never;
type TableOf<Loader> = Loader extends () => Promise<{ methods: infer Table }>
  ? Table
  : Loader extends (infer One)[]
    ? TableOf<One>
    : never;
type Methods = Intersect<TableOf<LoadersOf<Register extends { features: readonly (infer F)[] } ? F : never>>>;
type MethodOf<Name extends MethodName> = Extract<Methods[Name], Method>;

export type MethodName = keyof Methods;
export type Params<Name extends MethodName> = z.input<MethodOf<Name>["params"]>;
export type Result<Name extends MethodName> = z.output<MethodOf<Name>["result"]>;

/** Loads only the features that have methods in the name's group, and stops at the one that has the name. */
export async function findMethod(features: readonly Feature[], name: string) {
  const [group = ""] = name.split(".");
  for (const { feature, load } of loadersOf(features).filter((loader) => loader.group === group)) {
    const { methods } = await load();
    const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
    if (method) return { feature, method };
  }
  throw new XagentError("method_not_found", `There is no method ${name}. \`xagent rpc schema\` lists them.`);
}

/** Sorted by name. With a `group`, only that group's methods are loaded. */
export async function loadMethods(features: readonly Feature[], group?: string): Promise<Map<string, Method>> {
  const loaders = loadersOf(features).filter((loader) => group === undefined || loader.group === group);
  const tables = await Promise.all(
    loaders.map(async ({ group, load }) =>
      Object.entries((await load()).methods).filter(([method]) => method.startsWith(`${group}.`)),
    ),
  );
  return new Map(tables.flat().sort(([a], [b]) => (a < b ? -1 : 1)));
}

const loadersOf = (features: readonly Feature[]) =>
  features.flatMap((feature) =>
    Object.entries(feature.methods ?? {}).flatMap(([group, loaders]) =>
      [loaders].flat().map((load) => ({ feature, group, load })),
    ),
  );
