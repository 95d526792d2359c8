import { daysBetween } from "./dates.js";

const CENTS_A_DAY = 25;
const MAX_FINE_CENTS = 1000;

export const fineFor = (loan, day) => Math.min(MAX_FINE_CENTS, Math.max(0, daysBetween(loan.dueOn, day)) * CENTS_A_DAY);

/** A fine is recorded nowhere but on its loan. */
export const owedBy = (data, memberId) =>
  data.loans
    .filter((loan) => loan.memberId === memberId && !loan.finePaid)
    .reduce((sum, loan) => sum + loan.fineCents, 0);
