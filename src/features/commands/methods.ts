import { Routes } from "../../protocol/routes.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Place, setupAt } from "../../runtime/project.ts";
import { routesOf } from "./routes.ts";

export const methods = {
  "commands.list": defineMethod({
    description: "Lists every `/` command that works, and why any other does not.",
    params: Place,
    result: Routes,
    handle: async (place, { services }) => routesOf(services, await setupAt(place, services)),
  }),
};
