import type { Feature } from "../../runtime/feature.ts";
import { pinVariant, pluginsStillAllowed } from "./pin.ts";

export const variants = {
  id: "variants",
  methods: { variants: () => import("./methods.ts") },
  subcommands: { variant: () => import("./cli.ts") },
  slashCommands: {
    "variant:": { order: 280, description: "Variants and their versions" },
  },
  terminal: () => import("./terminal.ts"),
  async configure({ services, options, plugins, previous, notices }) {
    if (previous) return { plugins: await pluginsStillAllowed(services, previous) };
    return pinVariant(services, options.variant ?? services.userConfig().variant, plugins, notices);
  },
  systemPrompt(config) {
    if (!config.variant) return "";
    const { variantPrompt }: typeof import("./prompt.ts") = require("./prompt.ts");
    return variantPrompt(config.variant, config);
  },
  needsTrust: (site) => {
    const { pluginsToTrust }: typeof import("./needs-trust.ts") = require("./needs-trust.ts");
    return pluginsToTrust(site);
  },
} satisfies Feature;
