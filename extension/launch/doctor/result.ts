/** The result of testing one thing. A warning limits what RankScope shows; an error keeps it from working. */
export interface DoctorResult {
  readonly name: string;
  readonly status: 'ok' | 'warning' | 'error';
  readonly detail: string;
  readonly remedy?: string;
}

export type DoctorOutcome = Omit<DoctorResult, 'name'>;
