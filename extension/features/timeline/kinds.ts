/** What colours a span. A pixel has three bits for it. */
export const KINDS = [
  'send',
  'receive',
  'wait',
  'collective',
  'other',
  'opencl',
  'kernel',
  'transfer',
] as const;
export type Kind = (typeof KINDS)[number];
