import type { Feature } from "../../runtime/feature.ts";

export const variants = {
  id: "variants",
  methods: { variants: () => import("./methods.ts") },
  needsTrust: (site) => {
    const { pluginsToTrust }: typeof import("./needs-trust.ts") = require("./needs-trust.ts");
    return pluginsToTrust(site);
  },
} satisfies Feature;
