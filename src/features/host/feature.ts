import type { Feature } from "../../runtime/feature.ts";

export const host = { id: "host", methods: { host: () => import("./methods.ts") } } satisfies Feature;
