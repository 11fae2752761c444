import { constants } from 'node:os';

// native/supervisor/inheritance.h describes this variable.
const [ignored = 0n, blocked = 0n] = (process.env._RANKSCOPE_INHERITED?.match(/[\da-f]+/g) ?? []).map(
  (digits) => BigInt(`0x${digits}`),
);

/** Whether the `rankscope` command was started with this signal ignored or blocked, as by `nohup`. */
export function wasIgnoredOrBlocked(signal: NodeJS.Signals): boolean {
  return (((ignored | blocked) >> BigInt(constants.signals[signal] - 1)) & 1n) === 1n;
}
