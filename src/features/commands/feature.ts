import type { Feature } from "../../runtime/feature.ts";

export const commands = { id: "commands", methods: { commands: () => import("./methods.ts") } } satisfies Feature;
