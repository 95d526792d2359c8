import { addDays } from "./dates.js";
import { fineFor } from "./fines.js";
import { nextInLine } from "./holds.js";

const LOAN_DAYS = 21;

export class Refusal extends Error {}

export function lend(data, { bookId, memberId }, day) {
  if (data.loans.some((loan) => loan.bookId === bookId && !loan.returnedOn)) throw new Refusal("It is out.");
  const first = nextInLine(data, bookId);
  if (first && first.memberId !== memberId) throw new Refusal("Somebody is waiting for it.");
  data.holds = data.holds.filter((hold) => hold !== first);
  const loan = {
    id: ++data.lastLoanId,
    bookId,
    memberId,
    dueOn: addDays(day, LOAN_DAYS),
    fineCents: 0,
    finePaid: false,
  };
  data.loans.push(loan);
  return loan;
}

export function takeBack(data, id, day) {
  const loan = data.loans.find((loan) => loan.id === id && !loan.returnedOn);
  if (!loan) throw new Refusal("There is no such loan.");
  return Object.assign(loan, { returnedOn: day, fineCents: fineFor(loan, day) });
}
