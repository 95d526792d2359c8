/** What the run is doing: the header, and a line each for the check, the checklist and the subagents, which opens. */
import { visible } from "../../../lib/text.ts";
import type { ChecklistItem, Status } from "../../../protocol/records.ts";
import { type CheckState, TOUCHED } from "../../../ui/check-state.ts";
import type { Conversation } from "../../../ui/conversation.ts";
import { countDone, subjectOf } from "../../../ui/conversation-words.ts";
import { isWorking, type Member, type RosterState } from "../../../ui/roster.ts";
import type { Connectivity } from "./client.ts";
import { button, h } from "./dom.ts";
import { drawFold, mark, stateOfRun } from "./folds.ts";
import { codeBlock, plain } from "./markdown.ts";

const NOT_CONNECTED = {
  offline: {
    words: "Offline · reconnecting…",
    advice:
      "The computer does not answer. If remote control was stopped there, this page cannot reconnect: copy what is not sent, run /rc and scan the new code.",
  },
  refused: {
    words: "Not paired any more",
    advice: "Nothing can be sent from here. Run /rc at the computer and scan the new code.",
  },
};

/** The run's own status stays `running` while a subagent or a job waits for the person. */
export function statusOf({ decisions, run }: Conversation): Status | undefined {
  const [decision] = decisions.values();
  if (!decision) return run?.status;
  return decision.kind === "approval" ? "waiting_for_approval" : "waiting_for_answer";
}

export function createHeader(unpair: () => void) {
  const title = h("h1");
  const status = h("p", { role: "status" }, "Connecting…");
  const advice = h("p", { className: "advice", hidden: true });
  const leave = button("link", "Unpair", () => confirm("Unpair this device from the session?") && unpair());
  return {
    nodes: [h("header", {}, h("div", {}, title, status), leave), advice],
    setTitle(text: string) {
      document.title = text || "New session";
      title.textContent = document.title;
    },
    update(connectivity: Connectivity, conversation: Conversation) {
      const problem = connectivity === "online" ? undefined : NOT_CONNECTED[connectivity];
      const live = statusOf(conversation);
      const words = problem?.words ?? (live ? STATUS_WORDS[live] : "Connected");
      // A screen reader announces each write.
      if (status.textContent !== words) status.textContent = words;
      status.className = problem ? "offline" : (live ?? "idle");
      advice.textContent = problem?.advice ?? "";
      advice.hidden = !problem;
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
  const checkFold = h("details", "fold");
  const checklistFold = h("details", "fold");
  const rosterFold = h("details", "fold");

  function update({ check, checklist, run: live }: Conversation, { members: all }: RosterState) {
    checkFold.hidden = !check;
    if (check) drawCheck(checkFold, check);

    const done = countDone(checklist);
    const current = checklist.find(({ status }) => status === "in_progress")?.text ?? "";
    checklistFold.hidden = checklist.length === 0;
    drawFold(
      checklistFold,
      [h("b", {}, `Checklist ${done}/${checklist.length}`), h("span", "subject", current)],
      () => [h("ul", {}, ...checklist.map((item) => step(item, !!live)))],
    );

    const working = all.filter(isWorking).map(({ title }) => title);
    const finished = all.filter(({ status }) => status === "completed").length;
    const unfinished = all.length - working.length - finished;
    rosterFold.hidden = all.length === 0 || (!live && unfinished === 0);
    const line = [
      h("b", {}, `Subagents ${finished}/${all.length}`),
      unfinished > 0 && h("span", "danger", `${unfinished} did not finish`),
      h("span", "subject", working.join(", ")),
    ];
    drawFold(rosterFold, line, () => [h("ul", {}, ...all.map(member))]);
  }
  return { node: h("div", "progress", checkFold, checklistFold, rosterFold), update };
}

function drawCheck(fold: HTMLDetailsElement, { command, status, touched, output = "" }: CheckState) {
  const line = [
    mark(status === "passed" ? "done" : status, status),
    h("b", {}, `Check ${status}`),
    touched.length > 0 && h("span", "danger", TOUCHED),
    h("span", "subject", visible(command)),
  ];
  drawFold(fold, line, () => [
    touched.length > 0 && h("ul", {}, ...touched.map((path) => h("li", {}, visible(path)))),
    codeBlock(plain(`$ ${command}\n${output}`.trim()), "wrap"),
  ]);
}

function step({ status, text }: ChecklistItem, isRunning: boolean) {
  const state = status === "done" ? "done" : status === "in_progress" && isRunning ? "running" : "pending";
  return h("li", status, mark(state, status.replace("_", " ")), h("span", {}, text));
}

function member(child: Member) {
  const { title, status, lastCall } = child;
  const doing =
    status === "running" && lastCall ? visible(`${lastCall.verb} ${subjectOf(lastCall)}`) : STATUS_WORDS[status];
  return h("li", {}, mark(stateOfRun(status), STATUS_WORDS[status]), h("span", {}, title), h("span", "subject", doing));
}
