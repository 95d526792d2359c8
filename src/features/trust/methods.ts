import * as z from "zod";
import { TrustList } from "../../protocol/trust.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd } from "../../runtime/project.ts";
import { decide, listItems } from "./items.ts";

export const methods = {
  "trust.list": defineMethod({
    description: "Lists the hooks and servers that a project and the enabled plugins declare, trusted or not.",
    params: z.strictObject({ cwd: Cwd }),
    result: TrustList,
    handle: ({ cwd }, { services }) => listItems(cwd, services),
  }),

  "trust.grant": defineMethod({
    description:
      "Trusts items of `trust.list`, from the next run. Call it only once the person has seen their content.",
    params: z.strictObject({
      cwd: Cwd,
      ids: z.array(z.string()),
      unconfined: z.boolean().default(false).describe("Lets them run outside the sandbox."),
    }),
    result: TrustList,
    handle: ({ cwd, ids, unconfined }, { services }) =>
      decide(cwd, ids, unconfined ? "unconfined" : "trusted", services),
  }),

  "trust.revoke": defineMethod({
    description:
      "Declines items of `trust.list`, from the next run. The terminal asks about them again if they change.",
    params: z.strictObject({ cwd: Cwd, ids: z.array(z.string()) }),
    result: TrustList,
    handle: ({ cwd, ids }, { services }) => decide(cwd, ids, "declined", services),
  }),
};
