import { reductionOf } from '../../core/calls';
import type { Capture } from '../../core/capture';
import { capturePages, PAGE_SIZE, type CaptureFilter } from '../../core/capture-pages';
import { groupBy } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import { Pacer } from '../../core/pacer';
import { inPages } from '../../core/rank-set';
import type { Recording } from '../../core/recording';
import { accumulatesOf } from './accumulates';
import { reductionSites } from './calls';
import { assemble, hasAllBuffers, reductionKey, type Reduction } from './reduction';

/** Bounds memory: a page of one rank's captures may belong to millions of captures on the other ranks. */
const MEMBERS_PER_BATCH = 16_384;

export interface Search extends Pick<CaptureFilter, 'sites' | 'processes' | 'since' | 'arrivals'> {
  /** The keys of reductions to skip. */
  readonly known?: { has(key: string): boolean };
  readonly pacer?: Pacer;
  readonly onProgress?: (fraction: number) => void;
}

/** Each reduction that has a matching capture, once and with all its members' captures, oldest first. Without `sites`, no accumulates. */
export async function* findReductions(recording: Recording, search: Search = {}): AsyncGenerator<Reduction> {
  const { processes, since, arrivals, known, pacer = new Pacer(), onProgress } = search;
  const sites = search.sites ?? siteKeys(recording);
  if (sites.length === 0) return;
  const given = new Set<string>();
  let read = 0;
  for await (const { captures, remaining } of capturePages(recording, {
    sites,
    processes,
    since,
    arrivals,
  })) {
    const fresh = [...groupBy(captures, reductionKey)].filter(([key]) => !given.has(key) && !known?.has(key));
    const batches = inPages(fresh, Math.ceil(MEMBERS_PER_BATCH / recording.snapshot.processes.length));
    for (const [index, batch] of batches.entries()) {
      for (const reduction of await complete(recording, new Map(batch), pacer)) {
        // Accumulates from several ranks have one key.
        if (given.has(reduction.key) || known?.has(reduction.key)) continue;
        given.add(reduction.key);
        yield reduction;
        if (pacer.due) await pacer.rest();
      }
      const share = (captures.length * (index + 1)) / batches.length;
      onProgress?.((read + share) / (read + captures.length + remaining));
    }
    read += captures.length;
    if (pacer.due) await pacer.rest();
  }
}

/** The reductions that these captures belong to, in their order, with the other members' captures fetched. */
export function reductionsOf(
  recording: Recording,
  captures: readonly Capture[],
  pacer = new Pacer(),
): Promise<Reduction[]> {
  return complete(recording, groupBy(captures, reductionKey), pacer);
}

async function complete(
  recording: Recording,
  groups: Map<string, Capture[]>,
  pacer: Pacer,
): Promise<Reduction[]> {
  const reductions = new Map<string, Reduction>();
  const unfinished = new Map<string, Reduction[]>();
  for (const [key, group] of groups) {
    const reduction = assemble(group, recording.snapshot);
    if (!reduction) continue;
    reductions.set(key, reduction);
    const { capture, communicator } = reduction;
    if (!hasAllBuffers(reduction))
      append(unfinished, `${capture.process.world}/${communicator.id}`, reduction);
    if (pacer.due) await pacer.rest();
  }
  for (const [first, ...others] of unfinished.values()) {
    if (!first) continue;
    const wanted = new Set([first, ...others].map(({ key }) => key));
    const sequences = [first, ...others].map(({ capture }) => capture.sequence).sort((a, b) => a - b);
    for await (const capture of capturesAt(recording, first.communicator, sequences)) {
      if (wanted.has(reductionKey(capture))) append(groups, reductionKey(capture), capture);
    }
    for (const key of wanted) {
      const reduction = assemble(groups.get(key) ?? [], recording.snapshot);
      if (reduction) reductions.set(key, reduction);
      if (pacer.due) await pacer.rest();
    }
  }
  const accumulates = [...groups.values()].flat().filter(({ access }) => access);
  if (accumulates.length === 0) return [...reductions.values()];
  const all = [...reductions.values(), ...(await accumulatesOf(recording, accumulates))];
  return reductions.size === 0 ? all : all.sort((a, b) => a.capture.time - b.capture.time);
}

/**
 * The captures of the collectives with these sequence numbers. It queries their whole range, and splits the range
 * in two if it holds many other captures.
 */
async function* capturesAt(
  recording: Recording,
  communicator: Communicator,
  ascending: readonly number[],
): AsyncGenerator<Capture> {
  const sequences = { from: ascending[0] ?? 0, to: ascending.at(-1) ?? 0 };
  const filter = { sites: siteKeys(recording), communicator, sequences };
  const size = communicator.members.length + (communicator.remoteMembers?.length ?? 0);
  const { total } = await recording.captures({ ...filter, limit: 0 });
  if (ascending.length > 1 && total > PAGE_SIZE + 4 * size * ascending.length) {
    const half = Math.ceil(ascending.length / 2);
    yield* capturesAt(recording, communicator, ascending.slice(0, half));
    yield* capturesAt(recording, communicator, ascending.slice(half));
  } else {
    for await (const { captures } of capturePages(recording, filter)) yield* captures;
  }
}

function siteKeys(recording: Recording): string[] {
  return reductionSites(recording.snapshot).flatMap((site) => (reductionOf(site) ? site.key : []));
}

function append<Item>(groups: Map<string, Item[]>, key: string, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}
