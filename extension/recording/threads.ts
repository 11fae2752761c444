import { readdir, readFile, readlink } from 'node:fs/promises';
import { hostname } from 'node:os';
import { usesFile } from '../core/calls';
import type { Process } from '../core/job';

/** What the kernel says of one thread. */
export interface ThreadReading {
  /** As `ps` shows it: R runs, S sleeps, T and t are stopped, D waits for a disk. */
  readonly state: string;
  readonly name: string;
  readonly cpuSeconds: number;
  /** The part of that time that it ran outside the kernel. */
  readonly userSeconds: number;
  /** What its finished system calls have read and written. NaN if that was not asked, or cannot be known. */
  readonly ioBytes: number;
  /** The thread sleeps, with no time limit, on something that only another thread of its process can signal. */
  readonly parked: boolean;
}

const TICKS_PER_SECOND = 100;
const FUTEX = { call: 202, private: 128, commandMask: 127, waits: [0, 9] };

/** Whether its pid means the same process here as it does to the process itself. */
export async function isLocal({ host, pid, executable }: Process): Promise<boolean> {
  const running = await readlink(`/proc/${pid}/exe`).catch(() => '');
  return host === hostname() && running.replace(/ \(deleted\)$/, '') === executable;
}

/** By thread id. Null if the process is gone, elsewhere, or gaining and losing threads. */
export async function readThreads(process: Process): Promise<Map<number, ThreadReading> | null> {
  if (!(await isLocal(process))) return null;
  const tasks = `/proc/${process.pid}/task`;
  try {
    const ids = (await readdir(tasks)).map(Number);
    const threads = new Map<number, ThreadReading>();
    const withIo = usesFile(process);
    for (const id of ids) threads.set(id, await readThread(`${tasks}/${id}`, ids, withIo));
    return threads;
  } catch {
    return null;
  }
}

async function readThread(
  folder: string,
  siblings: readonly number[],
  withIo: boolean,
): Promise<ThreadReading> {
  const stat = await readFile(`${folder}/stat`, 'utf8');
  // Reading this needs the right to trace the process.
  const call = stat.includes(') S ') ? await readFile(`${folder}/syscall`, 'utf8').catch(() => '') : '';
  const io = withIo ? await readFile(`${folder}/io`, 'utf8').catch(() => '') : '';
  return parseThread(stat, call, io, siblings);
}

/** From the texts of a thread's `stat`, `syscall` and `io` in /proc. */
export function parseThread(
  stat: string,
  call: string,
  io: string,
  siblings: readonly number[],
): ThreadReading {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const state = fields[0] ?? '';
  const [number, , operation = 0, value = 0, timeLimit] = state === 'S' ? call.split(' ').map(Number) : [];
  const waitsForEver =
    number === FUTEX.call && FUTEX.waits.includes(operation & FUTEX.commandMask) && timeLimit === 0;
  // Joining a thread waits on a futex that is not private and holds that thread's id.
  const withinProcess = (operation & FUTEX.private) !== 0 || siblings.includes(value);
  const [, read, written] = /^rchar: (\d+)\nwchar: (\d+)/.exec(io) ?? [];
  return {
    state,
    name: stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
    userSeconds: Number(fields[11]) / TICKS_PER_SECOND,
    ioBytes: Number(read) + Number(written),
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
    parked: waitsForEver && withinProcess,
  };
}
