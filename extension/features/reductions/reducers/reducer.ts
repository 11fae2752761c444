/** A fold whose parts can be made apart and joined: each rank accepts, ranks combine, a view gets. */
export abstract class Reducer<Value, Result> {
  /** Only reducers of one kind combine: `mean`, `sum as byte`, `MPI_SUM on MPI_INT`. */
  abstract readonly kind: string;

  abstract accept(value: Value): void;

  /** As if this had gone on to accept all that `other` accepted. `other` does not change. */
  combine(other: Reducer<Value, Result>): void {
    if (other.kind !== this.kind) {
      throw new TypeError(`Cannot combine a "${this.kind}" reducer with a "${other.kind}" reducer.`);
    }
    this.merge(other as this);
  }

  abstract get(): Result;

  /** What it holds now, by name, as text. */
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
