/**
 * A reduction that can be computed in parts: each rank's reducer accepts its values, and the reducers are then
 * combined.
 */
export abstract class Reducer<Value, Result> {
  /** Such as `mean`, `sum as byte` or `MPI_SUM on MPI_INT`. Only reducers of the same kind can be combined. */
  abstract readonly kind: string;

  abstract accept(value: Value): void;

  /** The same as accepting every value that `other` accepted. `other` does not change. */
  combine(other: Reducer<Value, Result>): void {
    if (other.kind !== this.kind) {
      throw new TypeError(`Cannot combine a "${this.kind}" reducer with a "${other.kind}" reducer.`);
    }
    this.merge(other as this);
  }

  abstract get(): Result;

  /** The current state as named texts, for display. */
  abstract state(): ReducerState;

  protected abstract merge(other: this): void;
}

export type ReducerState = Readonly<Record<string, string>>;

/** `count 3, sum 4.5`. */
export function describeState(state: ReducerState): string {
  return Object.entries(state)
    .map(([name, text]) => `${name} ${text}`)
    .join(', ');
}
