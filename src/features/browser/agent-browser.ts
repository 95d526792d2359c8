/** A session's browser: its tabs, and what goes on in them between calls. */
import { join } from "node:path";
import type { Dialog, Page } from "puppeteer-core";
import { cutEnd } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import { originOf } from "./addresses.ts";
import { type Downloads, watchDownloads } from "./downloads.ts";
import { FileServer } from "./file-server.ts";
import { BrowserHosts } from "./hosts.ts";
import { type ChromeProcess, launchChrome, onNewPage } from "./launch.ts";
import { interceptNavigations, type NavigationGuard } from "./navigation-guard.ts";
import { ElementRefs } from "./outline.ts";
import { agentBrowsers } from "./registry.ts";
import { Tab } from "./tab.ts";

const MAX_TABS = 20;
const MAX_NOTES = 10;

export class AgentBrowser {
  readonly refs = new ElementRefs();
  /** The call under way, if one is. */
  call: { guard: NavigationGuard; accept: boolean } | undefined;
  /** For the next result. They quote pages. */
  readonly notes: string[] = [];
  /** The hosts that pages tried to reach since the last result. */
  readonly refusedHosts = new Set<string>();
  #tabs: Tab[] = [];
  #current: Tab | undefined;
  /** True if xagent closed it, and false if it crashed. */
  isClosed = false;

  private constructor(
    private readonly scratchId: string,
    readonly chrome: ChromeProcess,
    readonly downloads: Downloads,
    readonly hosts: BrowserHosts,
    readonly files: FileServer,
  ) {}

  static async start(run: Run): Promise<AgentBrowser> {
    const { services, scratchId, config } = run;
    const hosts = new BrowserHosts(run);
    const writable = [config.workspaceRoot, ...config.sandbox.writable];
    const chrome = await launchChrome(services, { visible: false, hosts, writable });
    try {
      const { browser, folder } = chrome;
      const cdp = await browser.target().createCDPSession();
      const downloads = await watchDownloads(cdp, join(folder, "downloads"));
      const started = new AgentBrowser(scratchId, chrome, downloads, hosts, new FileServer(config.sandbox));
      await interceptNavigations(cdp, (url) => started.#mayLoad(url));
      for (const page of await browser.pages()) await started.#addTab(page);
      onNewPage(browser, (page) => started.#addTab(page));
      agentBrowsers.set(scratchId, started);
      return started;
    } catch (error) {
      await chrome.close();
      throw error;
    }
  }

  get tabs(): Tab[] {
    this.#tabs = this.#tabs.filter(({ page }) => !page.isClosed());
    return this.#tabs;
  }

  get tab(): Tab {
    const tab = this.tabs.find((tab) => tab === this.#current) ?? this.tabs.at(-1);
    if (!tab) throw new Error("The page closed its tab. Use open.");
    return tab;
  }

  set tab(tab: Tab) {
    this.#current = tab;
  }

  get isAlive() {
    return this.chrome.browser.connected && this.tabs.length > 0 && !this.tab.hasCrashed;
  }

  address(): URL | undefined {
    return this.tabs.length > 0 ? this.files.addressOf(this.tab.page.url()) : undefined;
  }

  note(text: string) {
    if (this.notes.length < MAX_NOTES) this.notes.push(cutEnd(text, 500));
  }

  close(): Promise<void> {
    if (agentBrowsers.get(this.scratchId) === this) agentBrowsers.delete(this.scratchId);
    this.files.close();
    this.isClosed = true;
    return this.chrome.close();
  }

  /** Between calls there is no gate to ask, so a page may go only where a tab already is. */
  async #mayLoad(url: string): Promise<boolean> {
    const address = this.files.addressOf(url);
    if (!address) return false;
    if (this.call) return this.call.guard.allows(address);
    const open = this.tabs.flatMap(({ page }) => this.files.addressOf(page.url()) ?? []).map(originOf);
    if (open.includes(originOf(address))) return true;
    this.note(`The page tried to go to another origin, and was held back: ${address.href}`);
    return false;
  }

  async #addTab(page: Page) {
    if (this.tabs.length >= MAX_TABS) {
      this.note(`A new tab was closed, since ${MAX_TABS} are open.`);
      return page.close();
    }
    page.on("dialog", (dialog) => void this.#answer(dialog).catch(() => {}));
    page.on("request", (request) => {
      const address = URL.parse(request.url());
      const isTop = request.isNavigationRequest() && !request.frame()?.parentFrame();
      const rule = address && !isTop && this.hosts.missingRule(address);
      if (rule && this.refusedHosts.size < MAX_NOTES) this.refusedHosts.add(rule);
    });
    const tab = await Tab.watch(page);
    if (this.#tabs.push(tab) > 1) this.note("A new tab opened.");
    if (this.call || !this.#current) this.#current = tab;
    tab.touch();
  }

  /** At once, so that no dialog can hold a call. */
  #answer(dialog: Dialog): Promise<void> {
    const asks = dialog.type() === "confirm" || dialog.type() === "prompt";
    const accepts = !asks || !!this.call?.accept;
    const outcome = accepts ? "accepted" : "dismissed; to accept it, act again with accept: true";
    this.note(`Dialog (${dialog.type()}, ${outcome}): ${dialog.message()}`);
    return accepts ? dialog.accept(dialog.defaultValue()) : dialog.dismiss();
  }
}
