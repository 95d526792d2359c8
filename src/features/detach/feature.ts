import type { Feature } from "../../runtime/feature.ts";

/** A machine takes far longer than this to go to sleep, and a short run then starts no process. */
const KEEP_AWAKE_AFTER_MS = 2_000;

/** Runs that are left alone: in a process of their own, on a machine that stays awake. */
export const detach = {
  id: "detach",
  methods: { sessions: () => import("./methods.ts") },
  attach: ({ services }) => ({
    whileWorking() {
      const working = new AbortController();
      const start = async () => (await import("./keep-awake.ts")).keepAwake(services, working.signal);
      const timer = setTimeout(start, KEEP_AWAKE_AFTER_MS);
      return {
        [Symbol.dispose]() {
          clearTimeout(timer);
          working.abort();
        },
      };
    },
  }),
} satisfies Feature;
