import type { Socket } from 'node:net';
import { hostname } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { groupBy } from '../../core/collections';
import type { Process } from '../../core/job';
import { messageOf, UserError } from '../../core/user-error';
import { connectToHost } from '../host-file';
import { DYNAMIC_LOADER, loadAddon, NATIVE_DIRECTORY } from '../installation';
import { runOnNode } from '../nodes/run-on-node';
import { readSized, sized } from '../nodes/socket-reading';
import { isLocal } from '../threads';
import { failed, parseSample, type RawStacks } from './raw-stacks';

interface StackRequest {
  readonly pids: readonly number[];
  /** In milliseconds. */
  readonly limit: number;
}

interface StacksAddon {
  readStacks(pids: readonly number[], milliseconds: number): Promise<string>;
}

/** The program's arguments are described in native/stacks/main.cpp. */
export const STACK_READER = [DYNAMIC_LOADER, path.join(NATIVE_DIRECTORY, 'rankscope-stacks')];
export const INSTALL_LIBDW = 'Install the package libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).';
const ELSEWHERE = 'The process has ended, or runs in a container. Run RankScope where the ranks run.';
const RETRY_MILLISECONDS = [20, 100, 300];
/** The rest of the time is for the answer to arrive. */
const SHARE_FOR_READING = 0.75;

/** Reads all nodes at once. It never fails, and returns within `milliseconds`. */
export async function readRawStacks(
  processes: readonly Process[],
  directory: string,
  milliseconds: number,
): Promise<Map<Process, RawStacks>> {
  const deadline = performance.now() + milliseconds;
  const found = new Map<Process, RawStacks>();
  const readNode = async (host: string, ranks: readonly Process[]): Promise<void> => {
    let wanted = ranks;
    for (const pause of [0, ...RETRY_MILLISECONDS]) {
      const limit = Math.floor(SHARE_FOR_READING * (deadline - performance.now() - pause));
      if (wanted.length === 0 || limit <= 0) return;
      if (pause > 0) await delay(pause);
      const reading =
        host === hostname() ? readHere(wanted, limit, directory) : readOnNode(host, wanted, limit, directory);
      const answers = await reading.catch((error: unknown) => wanted.map(() => failed(messageOf(error))));
      wanted.forEach((process, index) => found.set(process, answers[index] ?? failed(ELSEWHERE)));
      wanted = wanted.filter((process) => found.get(process)?.passing);
    }
  };
  await Promise.race([
    Promise.all([...groupBy(processes, ({ host }) => host)].map(([host, ranks]) => readNode(host, ranks))),
    delay(milliseconds, undefined, { ref: false }),
  ]);
  const unanswered = ({ host }: Process): RawStacks =>
    failed(`${host} did not answer in time. Check the node and its link.`);
  return new Map(processes.map((process) => [process, found.get(process) ?? unanswered(process)]));
}

async function readHere(
  processes: readonly Process[],
  limit: number,
  directory: string,
): Promise<RawStacks[]> {
  const local = await Promise.all(processes.map(isLocal));
  const pids = processes.flatMap(({ pid }, index) => (local[index] ? pid : []));
  const request = { pids, limit };
  const answers = parseSample((await askHost(directory, request)) || (await readOwn(request)));
  return local.map((isHere) => (isHere ? answers.shift() : undefined) ?? failed(ELSEWHERE));
}

function readOwn({ pids, limit }: StackRequest): Promise<string> {
  return addon().readStacks(pids, limit);
}

/**
 * Empty if the job has no detached host, or that fails. Under Yama only an ancestor of the ranks may trace them,
 * which the host is and a later window is not.
 */
async function askHost(directory: string, request: StackRequest): Promise<string> {
  const host = await connectToHost(directory, 'stacks');
  if (!host) return '';
  host.setTimeout(2 * request.limit, () => host.destroy()).write(sized(JSON.stringify(request)));
  return text(host).catch(() => '');
}

/** The host's side of `askHost`. */
export async function answerStackRequest(client: Socket): Promise<void> {
  client.end(await readOwn(JSON.parse(await readSized(client)) as StackRequest));
}

async function readOnNode(
  host: string,
  processes: readonly Process[],
  limit: number,
  directory: string,
): Promise<RawStacks[]> {
  if (processes.some(({ silent }) => silent))
    throw new UserError(`${host} is silent.`, 'Check the node and its link.');
  const words = [1, 0, limit, ...processes.map(({ pid }) => pid)].map(String);
  const { stream } = await runOnNode(directory, host, [...STACK_READER, 'read', ...words]);
  stream.setTimeout(2 * limit, () => stream.destroy());
  const answer = await text(stream).catch(() => 'no answer');
  if (answer.startsWith('[')) return parseSample(answer);
  if (!answer) throw new UserError(`Stacks need libdw, which did not load on ${host}.`, INSTALL_LIBDW);
  throw new UserError(`The stack cannot be read on ${host} (${answer.trim()}).`, 'Try again.');
}

function addon(): StacksAddon {
  try {
    return loadAddon('symbols') as StacksAddon;
  } catch {
    throw new UserError('Stacks need libdw, which did not load.', INSTALL_LIBDW);
  }
}
