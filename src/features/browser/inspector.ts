/** The person's visible browser. Its inspector lives in an isolated world, where no script of the page can reach. */
import type { CDPSession, Page } from "puppeteer-core";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { prepareImage } from "../../lib/media/image.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { FileServer, findServed } from "./file-server.ts";
import { type ChromeProcess, launchChrome, onNewPage } from "./launch.ts";
import { type Pin, SHOW_PINS, TELL_XAGENT } from "./page/messages.ts";
import { annotationQueue, reworded } from "./queue.ts";
import { inspectors } from "./registry.ts";
import { NoteText, PageData } from "./schemas.ts";

/** The files of page/, which the build bundles. */
declare const BROWSER_PAGE: Record<"/inspector-script.js" | "/source-script.js", { text: string }>;

const WORLD = "xagent-inspector";

const Message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("add"), text: NoteText, page: PageData, crop: PageData.shape.region }),
  z.object({ type: z.literal("edit"), annotationId: z.string(), text: NoteText }),
  z.object({ type: z.literal("remove"), annotationId: z.string() }),
]);
type Message = z.infer<typeof Message>;

export class Inspector {
  readonly #files: FileServer;
  readonly #tabs = new Map<Page, Promise<void>>();
  readonly #listeners = new DisposableStack();

  private constructor(
    private readonly services: Services,
    private readonly sessionId: string,
    private readonly boundary: Boundary,
    private readonly chrome: ChromeProcess,
  ) {
    this.#files = new FileServer(boundary);
    chrome.browser.on("disconnected", () => void this.close());
    onNewPage(chrome.browser, (page) => this.#inject(page));
  }

  /** Shows the address in the session's inspector. No window opens for a file that cannot be shown. */
  static async open(services: Services, sessionId: string, boundary: Boundary, address: URL) {
    if (address.protocol === "file:") findServed(boundary, address);
    if (!inspectors.has(sessionId)) {
      const chrome = await launchChrome(services, { visible: true, writable: [boundary.root, ...boundary.writable] });
      // Another call may have been quicker.
      if (inspectors.has(sessionId)) await chrome.close();
      else inspectors.set(sessionId, new Inspector(services, sessionId, boundary, chrome));
    }
    const inspector = inspectors.get(sessionId);
    if (inspector) await inspector.#show(address);
  }

  async #show(address: URL) {
    const { browser } = this.chrome;
    const page = (await browser.pages()).at(-1) ?? (await browser.newPage());
    await this.#inject(page);
    await page.bringToFront();
    await page.goto(this.#files.serve(address), { waitUntil: "domcontentloaded" });
  }

  close(): Promise<void> {
    if (inspectors.get(this.sessionId) === this) inspectors.delete(this.sessionId);
    this.#listeners.dispose();
    this.#files.close();
    return this.chrome.close();
  }

  #inject(page: Page): Promise<void> {
    return this.#tabs.getOrInsertComputed(page, async () => {
      const cdp = await page.createCDPSession();
      let contextId: number | undefined;
      let shown = "";
      /** A problem is shown by the inspector, which then keeps the person's words in its editor. */
      const showPins = (reply?: { problem?: string }) => {
        const pins = JSON.stringify(this.#pins());
        if (contextId === undefined || (pins === shown && !reply)) return;
        shown = pins;
        const expression = `${SHOW_PINS}(${pins}, ${JSON.stringify(reply)})`;
        void cdp.send("Runtime.evaluate", { contextId, expression }).catch(() => {});
      };
      const listening = this.#listeners.use(this.services.notifiers.events.listen(() => showPins()));
      page.on("close", () => this.#tabs.delete(page) && listening[Symbol.dispose]());
      cdp.on("Runtime.bindingCalled", ({ payload, executionContextId }) => {
        contextId = executionContextId;
        Promise.try(() => this.#receive(Message.parse(JSON.parse(payload)), cdp))
          .then(
            () => ({}),
            (error) => ({ problem: messageOf(error) }),
          )
          .then(showPins)
          .catch(() => {});
      });
      await Promise.all([
        cdp.send("Page.enable"),
        cdp.send("Runtime.enable"),
        cdp.send("Runtime.addBinding", { name: TELL_XAGENT, executionContextName: WORLD }),
        cdp.send("Page.addScriptToEvaluateOnNewDocument", {
          source: BROWSER_PAGE["/inspector-script.js"].text,
          worldName: WORLD,
          runImmediately: true,
        }),
      ]);
    });
  }

  #pins(): Pin[] {
    return annotationQueue(this.services)
      .list(this.boundary.root)
      .map(({ annotationId, number, url, text, status, reason, selector, region }) => ({
        annotationId,
        number,
        url: this.#files.locationOf(url),
        text,
        status,
        reason,
        selector,
        region,
      }));
  }

  async #receive(message: Message, cdp: CDPSession) {
    const queue = annotationQueue(this.services);
    if (message.type === "edit") queue.update(message.annotationId, reworded(message.text));
    if (message.type === "remove") queue.remove(message.annotationId);
    if (message.type !== "add") return;
    const { text, page, crop } = message;
    const shot = crop && (await cdp.send("Page.captureScreenshot", { clip: { ...crop, scale: 1 } }));
    const image = shot && (await prepareImage(Buffer.from(shot.data, "base64"), "The screenshot"));
    const url = this.#files.addressOf(page.url)?.href ?? page.url;
    queue.add(this.boundary.root, text, { ...page, url, source: await sourceOf(page.selector, cdp) }, image?.part);
  }
}

/** Frameworks leave the source location on elements in the page's own world, so the page controls the answer. */
async function sourceOf(selector: string | null, cdp: CDPSession): Promise<string | null> {
  const expression = `((job) => { ${BROWSER_PAGE["/source-script.js"].text}; return job.source })(${JSON.stringify({ selector })})`;
  const answer = await cdp.send("Runtime.evaluate", { expression, timeout: 1_000 }).catch(() => undefined);
  return PageData.shape.source.safeParse(answer?.result.value).data ?? null;
}
