/** A function that calls each `make` once with `subject`, and remembers what it gave. */
export function memoize<Subject>(subject: Subject) {
  const values = new Map<unknown, unknown>();
  return <Value>(make: (subject: Subject) => Value) => values.getOrInsertComputed(make, () => make(subject)) as Value;
}
