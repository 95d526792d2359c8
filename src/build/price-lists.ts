import { PRICE_LISTS } from "../providers/price-list.ts";

/** Only its data goes into the executable, so the bundler does not list it. */
export const PRICE_PACKAGE = "node_modules/@pydantic/genai-prices";

/** Replaces price-list.ts with its result. */
export const inlinePriceLists: Bun.BunPlugin = {
  name: "inline-price-lists",
  setup(build) {
    build.onLoad({ filter: /\/src\/providers\/price-list\.ts$/ }, () => ({
      contents: `export const PRICE_LISTS = ${JSON.stringify(PRICE_LISTS)}`,
      loader: "js",
    }));
  },
};
