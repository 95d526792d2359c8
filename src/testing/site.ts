/** A web site on loopback. It notes every request, and answers 404 for a path that it was not given. */
type Pages = Record<string, (request: Request, body: string) => Response | Promise<Response>>;

export function startSite(pages: Pages, tls?: Bun.TLSOptions, at = { hostname: "127.0.0.1", port: 0 }) {
  const requests: { method: string; url: URL; headers: Record<string, string>; body: string }[] = [];
  const server = Bun.serve({
    ...at,
    tls,
    async fetch(request) {
      const url = new URL(request.url);
      const body = await request.text();
      requests.push({ method: request.method, url, headers: request.headers.toJSON(), body });
      return pages[url.pathname]?.(request, body) ?? new Response("Not here.", { status: 404 });
    },
  });
  const { origin, host, port } = server.url;
  return { origin, host, port, requests, [Symbol.dispose]: () => void server.stop(true) };
}

export const served =
  (type: string, body: ConstructorParameters<typeof Response>[0], headers: Record<string, string> = {}) =>
  () =>
    new Response(body, { headers: { "content-type": type, ...headers } });

export const redirect = (location: string) => () => new Response(null, { status: 302, headers: { location } });
