import { today } from "./dates.js";
import { dropLapsedHolds } from "./holds.js";
import { sendReminders } from "./reminders.js";
import { withData } from "./store.js";

const JOBS = [dropLapsedHolds, sendReminders];

for (const job of JOBS) await withData((data) => job(data, today()));
