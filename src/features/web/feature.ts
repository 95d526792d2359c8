import type { Feature } from "../../runtime/feature.ts";
import { webConfig } from "./config.ts";
import { missingKey, webFetchTool, webSearchTool } from "./tools.ts";

export const web = {
  id: "web",
  optional: true,
  description: "Fetch pages and search the web",
  configKeys: [webConfig],
  tools: [webFetchTool, webSearchTool],
  configure({ services, previous }) {
    const { allowHosts = [], search, searchUrl } = webConfig.read(services.userConfig()) ?? {};
    return previous ? undefined : { web: { allowHosts, search, searchUrl } };
  },
  attach: (run) => ({
    onStart() {
      const variable = missingKey(run.config.web.search, run.services.env);
      if (variable && !run.parent && run.slice === 1)
        run.notice("warning", "search_key_missing", `Web search is off. To use it, set ${variable}.`);
    },
  }),
} satisfies Feature;
