import * as v from 'valibot';
import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import { groupBy, remember } from '../../core/collections';
import { nameRanks } from '../../core/rank-set';
import { callAt, countOf } from '../../core/wording';
import { alsoOn, FindingCollector } from './finding-collector';
import { newRecords } from './new-records';

/** Written by native/probe/mpi/shared_arguments.cpp. Any other field is an argument that must be the same. */
const RECORD = v.looseObject({
  fact: v.string(),
  site: v.number(),
  communicator: v.string(),
  sequence: v.number(),
  leader: v.number(),
  size: v.number(),
  /** In the communicator, as are the neighbours. */
  rank: v.number(),
  group: v.optional(v.object({ hash: v.string(), size: v.number(), isMember: v.boolean() })),
  sources: v.optional(v.array(v.number())),
  destinations: v.optional(v.array(v.number())),
});

interface Call {
  /** In the world. */
  readonly rank: number;
  readonly site: CallSite;
  readonly record: v.InferOutput<typeof RECORD>;
}

type Report = (variant: string, calls: readonly [Call, ...Call[]], text: string) => void;

/** Compares the arguments that all ranks must agree on when they make a communicator or use a file. */
export const checkSharedArguments: Check = (recording) => {
  const collector = new FindingCollector();
  const unread = newRecords('arguments.shared', RECORD);
  const open = new Map<string, Call[]>();
  const report: Report = (variant, calls, text) => {
    const ranks = calls.map(({ rank }) => rank);
    collector.add({
      kind: 'collective-mismatch',
      severity: 'error',
      variant,
      sites: [...new Set(calls.map(({ site }) => site))].sort((a, b) => a.key.localeCompare(b.key)),
      ranks,
      calls,
      describe: (all) => text + alsoOn(ranks, all),
    });
  };

  return () => {
    for (const process of recording.snapshot.processes) {
      for (const record of unread(process)) {
        const site = process.metadata.site(record.site);
        if (!site) continue;
        // Ranks that make different calls are reported as such.
        const key = [record.communicator, record.leader, record.sequence, callOf(site).standardName].join();
        const calls = remember(open, key, () => []);
        const call = { rank: process.rank, site, record };
        if (calls[0]) compareValues(calls[0], call, report);
        if (calls.push(call) < record.size) continue;
        open.delete(key);
        compareGroups(calls, report);
        compareEdges(calls, report);
      }
    }
    return Promise.resolve({ findings: collector.findings, unchecked: [] });
  };
};

const on = ({ site, rank }: Call): string => `${callAt(site)} on rank ${rank}`;

function compareValues(first: Call, second: Call, report: Report): void {
  for (const name of Object.keys(first.record)) {
    if (name in RECORD.entries || !(name in second.record)) continue;
    const [a, b] = [first.record[name], second.record[name]];
    if (String(a) === String(b)) continue;
    const values = spell(a) === spell(b) ? 'other values further on' : spell(b);
    const text = `Ranks disagree on the ${name} of a collective: ${on(first)} has ${spell(a)}, but ${on(second)} has ${values}.`;
    report(name, [first, second], text);
    return;
  }
}

/** A long list ends with a hash of all its values. */
function spell(value: unknown): string {
  if (!Array.isArray(value)) return String(value);
  return `{${value.map((item) => (typeof item === 'string' ? '…' : String(item))).join(', ')}}`;
}

/** Every member of a group that is passed to `MPI_Comm_create` must pass that group. */
function compareGroups(calls: readonly Call[], report: Report): void {
  if (calls.some(({ record }) => !record.group)) return;
  for (const alike of groupBy(calls, ({ record }) => record.group?.hash).values()) {
    const size = alike[0].record.group?.size ?? 0;
    const members = alike.filter(({ record }) => record.group?.isMember).length;
    if (members === size) continue;
    const ranks = nameRanks(alike.map(({ rank }) => rank));
    const text =
      `${callAt(alike[0].site)} is given a group of ${countOf(size, 'process', 'processes')} on ${ranks}, but ` +
      `another group, or another order, on ${size - members} of those. All members of a group must pass the same one.`;
    report('group', alike, text);
    return;
  }
}

/** Both ends of each edge of a distributed graph must list it. */
function compareEdges(calls: readonly Call[], report: Report): void {
  const byRank = new Map(calls.map((call) => [call.record.rank, call]));
  const times = (list: readonly number[], rank: number): number => list.filter((one) => one === rank).length;
  for (const call of calls) {
    for (const [own, far, role, farRole] of [
      ['destinations', 'sources', 'destination', 'source'],
      ['sources', 'destinations', 'source', 'destination'],
    ] as const) {
      const neighbours = call.record[own] ?? [];
      for (const neighbour of neighbours) {
        const other = byRank.get(neighbour);
        const listed = other?.record[far];
        const found = times(listed ?? [], call.record.rank);
        if (!other || !listed || found >= times(neighbours, neighbour)) continue;
        const text =
          `${on(call)} has rank ${other.rank} as a ${role}, but ${on(other)} does not have rank ${call.rank} ` +
          `as a ${farRole}${found > 0 ? ' as often' : ''}. Both ends must list each edge.`;
        report('edges', [call, other], text);
        return;
      }
    }
  }
}
