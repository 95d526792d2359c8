import { audit } from "./audit.js";
import { labelOf, localTime } from "./rota.js";
import { transmit } from "./transport.js";

export function queuePage(state, person, alert, notBefore) {
  state.outbox.push({ person, alert, notBefore });
}

export function flushOutbox(state, now) {
  for (const page of state.outbox.filter(({ notBefore }) => notBefore <= now)) {
    try {
      transmit(page.person, `${localTime(page.person, now)} ${page.alert.severity}: ${page.alert.name}`);
      state.outbox.splice(state.outbox.indexOf(page), 1);
      audit(now, `paged ${labelOf(page.person)}`);
    } catch (error) {
      page.notBefore = now + 300_000;
      audit(now, error.message);
    }
  }
}
