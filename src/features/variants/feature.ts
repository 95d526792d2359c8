import { existsSync } from "node:fs";
import type { Feature } from "../../runtime/feature.ts";
import { variantsFolder } from "../../runtime/plugins.ts";

export const variants = {
  id: "variants",
  methods: { variants: () => import("./methods.ts") },
  subcommands: { variant: () => import("./cli.ts") },
  slashCommands: {
    "variant:": {
      order: 280,
      tabGroup: "extensions",
      description: "List variants and their versions",
      details: "The page shows what each version changed.",
    },
  },
  terminal: () => import("./terminal.ts"),
  async configure({ services, options, plugins, previous, notices }) {
    if (previous) return previous.variant ? (await import("./run.ts")).continuedVariant(services, previous) : undefined;
    const ref = options.variant ?? services.userConfig().variant;
    return ref === undefined ? undefined : (await import("./run.ts")).withVariant(services, ref, plugins, notices);
  },
  systemPrompt(config) {
    if (!config.variant) return "";
    // The caller cannot wait for an `import()`.
    const { variantPrompt }: typeof import("./run.ts") = require("./run.ts");
    return variantPrompt(config.variant, config);
  },
  async needsTrust({ services }) {
    if (!existsSync(variantsFolder(services.home.dir))) return undefined;
    return (await import("./run.ts")).pluginsToTrust(services);
  },
} satisfies Feature;
