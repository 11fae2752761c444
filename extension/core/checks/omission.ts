import { groupBy } from '../collections';
import { formatCount } from '../wording';

const MAX_PLACES_NAMED = 2;

/** A place at which a check saw nothing at all, so that a fault there would go unnoticed. */
export interface Omission {
  /** `messages at`. */
  readonly what: string;
  /** `solver.c:9`. */
  readonly place: string;
  /** The cause, or how to have it checked. */
  readonly remedy: string;
}

/** One line, or none if nothing was left out. */
export function describeOmissions(omissions: readonly Omission[] = []): string[] {
  const clauses = [...groupBy(omissions, ({ what, remedy }) => what + remedy).values()].map((alike) => {
    const [{ what, remedy }] = alike;
    const places = [...new Set(alike.map(({ place }) => place))];
    const rest = places.length - MAX_PLACES_NAMED;
    const more = rest > 0 ? ` and ${formatCount(rest)} more` : '';
    return `${what} ${places.slice(0, MAX_PLACES_NAMED).join(', ')}${more} (${remedy})`;
  });
  return clauses.length > 0 ? [`Not checked: ${clauses.join('; ')}.`] : [];
}
