/** The proxy and every server are on loopback, and the proxy goes nowhere else. */
import { afterAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { FAR_HOST, startForwardProxy } from "../forward-proxy.ts";
import { atHome, bridge, unruly } from "../mcp/servers.ts";
import { say } from "../model-server/script.ts";
import { served, startSite } from "../site.ts";
import { useTools } from "../use-tools.ts";

const app = await startApp();
const mcp = bridge(unruly());
app.sh(`new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
  mkdir certs && $new -subj /CN=Office -keyout office.key -out certs/office.pem && openssl rehash certs
  $new -subj /CN=site -CA certs/office.pem -CAkey office.key -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:${FAR_HOST} -keyout site.key -out site.pem`);
const AUTHORITY = join(app.repo, "certs/office.pem");

/** A server for each kind of request, so that the proxy's notes tell them apart. */
function startSites(tls) {
  const toModel = ({ url, headers }, body) =>
    fetch(app.model.url + new URL(url).pathname, { method: "POST", headers, body, proxy: false });
  return {
    model: startSite({ "/v1/messages": toModel, "/v1/responses": toModel }, tls),
    mcp: startSite({ "/mcp": (_, body) => mcp.handle(body) }, tls),
    search: startSite(
      { "/search": () => Response.json({ results: [{ title: "Found", url: "https://a.test/" }] }) },
      tls,
    ),
    page: startSite({ "/": served("text/plain", "hello") }, tls),
  };
}
const plain = startSites();
const secure = startSites({ key: app.read("site.key"), cert: app.read("site.pem") });
const hostsOf = (sites) => new Set(Object.values(sites).map(({ host }) => host));
/** A model on loopback is never reached through a proxy. */
function withFarModel(sites) {
  const [origin, host] = [sites.model.origin, sites.model.host].map((address) =>
    address.replace("127.0.0.1", FAR_HOST),
  );
  return { ...sites, model: { origin, host } };
}
const usual = { ...app.env };

afterAll(async () => {
  for (const server of [mcp, ...Object.values(plain), ...Object.values(secure)]) server[Symbol.dispose]();
  await app[Symbol.asyncDispose]();
});

function setUp(sites, env, config = {}) {
  for (const name of Object.keys(app.env)) delete app.env[name];
  const addresses = { ANTHROPIC_BASE_URL: sites.model.origin, OPENAI_BASE_URL: `${sites.model.origin}/v1` };
  Object.assign(app.env, usual, addresses, env);
  const web = { search: "searxng", searchUrl: sites.search.origin, allowHosts: ["127.0.0.1", "localhost"] };
  app.configure({ web, ...config });
  app.write(atHome({ far: { url: `${sites.mcp.origin}/mcp` } }));
}

/** What the model is told by a search, a page and an MCP server. */
async function useAll(sites, env, config) {
  setUp(sites, env, config);
  const uses = [
    ["web_search", { query: "a" }],
    ["web_fetch", { url: sites.page.origin }],
    ["mcp_call", { server: "far", tool: "pid" }],
  ];
  return (await useTools(app, uses, ["--auto", "--allow", "mcp_call"])).map(({ text }) => text);
}
const saying = (...texts) => texts.map((text) => expect.stringContaining(text));
const SUCCESS = saying("Found", "hello", ` in ${process.cwd()}`);

async function modelFailure(sites, env) {
  setUp(sites, env);
  app.model.play([say("Unseen.")]);
  const { result, of } = await app.run(["hi"]);
  expect([result.terminalCode, of("notice")]).toEqual(["provider_unreachable", []]);
  return result.terminalReason;
}

describe("a proxy", () => {
  const trusting = { NODE_EXTRA_CA_CERTS: AUTHORITY };

  test.each([
    ["HTTPS_PROXY", secure],
    ["https_proxy", secure],
    ["ALL_PROXY", secure],
    ["HTTP_PROXY", plain],
    ["http_proxy", plain],
    ["all_proxy", plain],
  ])("in %s carries every kind of request, with its password", async (variable, near) => {
    const sites = withFarModel(near);
    using proxy = await startForwardProxy("me:pass");
    const config = /^[a-z]/.test(variable) ? { model: "openai/gpt-6.2-sol" } : {};
    expect(await useAll(sites, { ...trusting, [variable]: proxy.url }, config)).toEqual(SUCCESS);
    expect(proxy.hosts).toEqual(hostsOf(sites));
  });

  test.each(["NO_PROXY", "no_proxy"])("is passed by for what %s lists", async (variable) => {
    using proxy = await startForwardProxy();
    const { model, mcp, search, page } = secure;
    const env = {
      ...trusting,
      HTTPS_PROXY: new URL(proxy.url).host,
      [variable]: `${model.host}, ${mcp.host},${page.host}`,
    };
    expect([await useAll(secure, env), proxy.hosts]).toEqual([SUCCESS, new Set([search.host])]);
  });

  test.each([
    ["HTTPS_PROXY", secure],
    ["HTTP_PROXY", plain],
  ])("in %s is given the address that web_fetch judged, though NO_PROXY goes by the name", async (variable, sites) => {
    const url = sites.page.origin.replace("127.0.0.1", "localhost");
    for (const isListed of [false, true]) {
      using proxy = await startForwardProxy();
      setUp(sites, {
        ...trusting,
        [variable]: proxy.url,
        NO_PROXY: `${sites.model.host}${isListed ? ",localhost" : ""}`,
      });
      expect(await useTools(app, [["web_fetch", { url }]])).toMatchObject([{ text: expect.stringContaining("hello") }]);
      expect([...proxy.hosts]).toEqual(isListed ? [] : [sites.page.host]);
      expect(sites.page.requests.at(-1).headers.host).toBe(new URL(url).host);
    }
  });

  test.each(["127.0.0.1", "localhost"])(
    "is passed by for a model at %s, also when its window is asked",
    async (host) => {
      using proxy = await startForwardProxy();
      const routes = { "/props": { default_generation_settings: { n_ctx: 24_576 } } };
      const env = { HTTP_PROXY: proxy.url, ALL_PROXY: proxy.url };
      await using local = await startApp({ api: "chat", git: false, env, script: [say("Hi.")], server: { routes } });
      local.configure({
        models: {},
        providers: { lab: { baseUrl: `${local.model.url.replace("127.0.0.1", host)}/v1` } },
      });
      const { result, of } = await local.run(["hi"]);
      expect([result.text, of("usage.updated")[0].contextWindow, proxy.hosts.size]).toEqual(["Hi.", 24_576, 0]);
    },
  );

  test("that refuses is named by its variable, and its password is not shown", async () => {
    using proxy = await startForwardProxy("me:pass");
    const wrong = proxy.url.replace("pass", "hunter2");
    const told = [
      await modelFailure(withFarModel(secure), { HTTPS_PROXY: wrong }),
      await modelFailure(withFarModel(plain), { http_proxy: wrong }),
      await modelFailure(withFarModel(plain), { HTTP_PROXY: wrong.replace("http:", "socks5:") }),
      ...(await useAll(secure, { ...trusting, ALL_PROXY: wrong, NO_PROXY: secure.model.host })),
    ];
    expect(told).toEqual(saying("HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "ALL_PROXY", "ALL_PROXY", "ALL_PROXY"));
    expect(told.join()).not.toContain("hunter2");
  });
});

describe("an authority of one's own", () => {
  test.each([
    ["NODE_EXTRA_CA_CERTS", AUTHORITY],
    ["SSL_CERT_FILE", AUTHORITY],
    ["SSL_CERT_DIR", join(app.repo, "certs")],
  ])("is trusted through %s", async (variable, path) => {
    expect(await useAll(secure, { [variable]: path })).toEqual(SUCCESS);
  });

  test("is refused without one, with the variable to set", async () => {
    const told = [await modelFailure(secure, {}), ...(await useAll({ ...secure, model: plain.model }, {}))];
    expect(told).toEqual(saying(...Array(4).fill("set NODE_EXTRA_CA_CERTS")));
  });
});
