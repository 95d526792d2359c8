import type { Feature } from "../../runtime/feature.ts";

export const changes = { id: "changes", methods: { workspace: () => import("./methods.ts") } } satisfies Feature;
