/** The kinds of span, each with its own colour. A pixel has three bits for the kind. */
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
