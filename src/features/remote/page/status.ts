/** What the run is doing: the header, and a line each for the checklist and the subagents, which opens to a list. */
import { visible } from "../../../lib/text.ts";
import type { ChecklistItem, Status } from "../../../protocol/records.ts";
import type { Conversation } from "../../../ui/conversation.ts";
import { countDone, subjectOf } from "../../../ui/conversation-words.ts";
import { isWorking, type Member, type RosterState } from "../../../ui/roster.ts";
import type { Connectivity } from "./client.ts";
import { button, h } from "./dom.ts";
import { drawFold, mark } from "./transcript.ts";

const NOT_CONNECTED = {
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
    update(connectivity: Connectivity, { run: live }: Conversation) {
      const words =
        connectivity !== "online" ? NOT_CONNECTED[connectivity] : live ? STATUS_WORDS[live.status] : "Connected";
      // A screen reader announces each write.
      if (status.textContent !== words) status.textContent = words;
      status.className = connectivity !== "online" ? "offline" : (live?.status ?? "idle");
    },
  };
}

const STATUS_WORDS: Record<Status, string> = {
  running: "Working",
  waiting_for_approval: "Needs your approval",
  waiting_for_answer: "Needs your answer",
  completed: "Done",
  interrupted: "Stopped",
  failed: "Failed",
};

export function createProgress() {
  const checklistFold = h("details", "fold");
  const rosterFold = h("details", "fold");

  function update({ checklist, run: live }: Conversation, { members: all }: RosterState) {
    const done = countDone(checklist);
    const current = checklist.find(({ status }) => status === "in_progress")?.text ?? "";
    checklistFold.hidden = checklist.length === 0 || (!live && done === checklist.length);
    drawFold(
      checklistFold,
      [h("b", {}, `Checklist ${done}/${checklist.length}`), h("span", "subject", current)],
      () => [h("ul", {}, ...checklist.map((item) => step(item, !!live)))],
    );

    const working = all.filter(isWorking).map(({ title }) => title);
    rosterFold.hidden = all.length === 0 || !live;
    const count = `Subagents ${all.length - working.length}/${all.length}`;
    drawFold(rosterFold, [h("b", {}, count), h("span", "subject", working.join(", "))], () => [
      h("ul", {}, ...all.map(member)),
    ]);
  }
  return { node: h("div", "progress", checklistFold, rosterFold), update };
}

function step({ status, text }: ChecklistItem, isRunning: boolean) {
  const state = status === "done" ? "done" : status === "in_progress" && isRunning ? "running" : "pending";
  return h("li", status, mark(state, status.replace("_", " ")), h("span", {}, text));
}

function member(child: Member) {
  const { title, status, lastCall } = child;
  const doing =
    status === "running" && lastCall ? visible(`${lastCall.verb} ${subjectOf(lastCall)}`) : STATUS_WORDS[status];
  const state = isWorking(child) ? "running" : status === "completed" ? "done" : "failed";
  return h("li", {}, mark(state, STATUS_WORDS[status]), h("span", {}, title), h("span", "subject", doing));
}
