import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { today } from "./dates.js";
import { Refusal } from "./loans.js";
import { log } from "./log.js";
import { ROUTES } from "./routes.js";
import { withData } from "./store.js";

async function answer(request) {
  const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
  const route = ROUTES.find(([method, path]) => method === request.method && path.test(pathname));
  if (!route) return [404, null];
  const [, path, handle] = route;
  try {
    const body = JSON.parse((await text(request)) || "{}");
    return [
      200,
      await withData((data) => handle({ data, body, query, day: today() }, ...path.exec(pathname).slice(1))),
    ];
  } catch (error) {
    return error instanceof Refusal ? [409, error.message] : [500, null];
  }
}

async function serveRequest(request, response) {
  const [status, result] = await answer(request);
  log("request", { method: request.method, url: request.url, status });
  response.writeHead(status).end(JSON.stringify(result ?? null));
}

createServer(serveRequest).listen(8080, "127.0.0.1");
