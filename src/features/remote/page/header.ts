import type { Conversation } from "../../../ui/conversation.ts";
import type { Contact } from "./computer.ts";
import { button, h } from "./dom.ts";
import { STATUS_WORDS } from "./progress.ts";

const OUT_OF_CONTACT = {
  offline: "Offline · reconnecting…",
  refused: "Not paired any more · scan a new code",
};

export function createHeader(unpair: () => void) {
  const title = h("h1");
  const status = h("p", { role: "status" }, "Connecting…");
  const leave = button("link", "Unpair", () => confirm("Unpair this device from the session?") && unpair());
  return {
    node: h("header", {}, h("div", {}, title, status), leave),
    setTitle(text: string) {
      document.title = text || "New session";
      title.textContent = document.title;
    },
    update(contact: Contact, { run: live }: Conversation) {
      const words = contact !== "online" ? OUT_OF_CONTACT[contact] : live ? STATUS_WORDS[live.status] : "Connected";
      // A screen reader announces each write.
      if (status.textContent !== words) status.textContent = words;
      status.className = contact !== "online" ? "offline" : (live?.status ?? "idle");
    },
  };
}
