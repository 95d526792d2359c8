import { spawnSync } from "node:child_process";
import { addDays } from "./dates.js";
import { log } from "./log.js";

export function sendReminders(data, day) {
  for (const loan of data.loans.filter((loan) => !loan.returnedOn && loan.dueOn === addDays(day, 2))) {
    const member = data.members.find(({ id }) => id === loan.memberId);
    const { status } = spawnSync("sendmail", ["--", member.contact], { input: `Your book is due on ${loan.dueOn}.` });
    if (status === 0) log("reminder.sent", { loan });
    else log("reminder.failed", { loan, member });
  }
}
