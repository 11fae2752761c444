import { text } from './mi/values';
import type { Thread } from './rank';

export async function describeSignal(thread: Thread, signal: string, meaning: string): Promise<string> {
  return `Rank ${thread.rank.number} received ${signal} (${meaning})${await faultAddress(thread, signal)}.`;
}

/** ` at address 0x8`, for a signal that an access to memory has raised. */
async function faultAddress(thread: Thread, signal: string): Promise<string> {
  if (signal !== 'SIGSEGV' && signal !== 'SIGBUS') return '';
  // Other codes are of signals that a process has sent, or of faults that have no address.
  const expression =
    '$_siginfo.si_code > 0 && $_siginfo.si_code < 128 ? (long)$_siginfo._sifields._sigfault.si_addr : -1';
  const frame = await thread.topFrame();
  const reply = await frame.command('-data-evaluate-expression --language c', expression).catch(() => ({}));
  const address = BigInt(text(reply, 'value') || -1);
  return address < 0n ? '' : ` at address 0x${address.toString(16)}`;
}
