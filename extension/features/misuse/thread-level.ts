import * as v from 'valibot';
import type { CallSite } from '../../core/call-site';
import { callOf, siteOfFamily } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import { groupBy } from '../../core/collections';
import type { Finding, Severity } from '../../core/finding';
import type { Process } from '../../core/job';
import { nameRanks, sortedRanks } from '../../core/rank-set';
import { isInForeignCode, lineKeyOf, moduleOf } from '../../core/sites';
import { distinctLocations } from '../../core/source';
import { stacksOf } from '../../core/stack';
import { callAt, listSome } from '../../core/wording';

const MAX_CALLS_NAMED = 3;

/** See native/probe/mpi/thread_level.cpp. */
const RECORD = v.object({
  problem: v.picklist(['other-thread', 'overlap', 'finalize', 'collectives', 'request']),
  level: v.string(),
  site: v.number(),
  other: v.number(),
});

interface Misuse {
  readonly problem: v.InferOutput<typeof RECORD>['problem'];
  readonly level: string;
  readonly severity: Severity;
  readonly rank: number;
  readonly site: CallSite;
  /** The call that another thread was in. */
  readonly other?: CallSite;
  readonly init?: CallSite;
}

/** Finds calls that the thread level provided does not allow. A level that is too low is one finding, at all its lines. */
export const checkThreadLevel: Check = (recording) => () => {
  const all = recording.snapshot.processes.flatMap(misuseOf);
  const isLevelTooLow = all.some((misuse) => misuse.severity === 'error' && concernsLevel(misuse));
  // Where no calls may overlap, it says no more that these two do.
  const shown = all.filter(
    ({ problem }) => !isLevelTooLow || (problem !== 'collectives' && problem !== 'request'),
  );
  const groups = groupBy(shown, (misuse) =>
    concernsLevel(misuse)
      ? misuse.problem
      : [misuse.site, misuse.other ?? misuse.site].map(lineKeyOf).sort().join(),
  );
  return Promise.resolve({ findings: [...groups.values()].map(toFinding), unchecked: [] });
};

function concernsLevel({ problem }: Misuse): boolean {
  return problem === 'other-thread' || problem === 'overlap';
}

function misuseOf(process: Process): Misuse[] {
  const { rank, metadata } = process;
  return metadata.about('thread.misuse').flatMap((record) => {
    const { success, output } = v.safeParse(RECORD, record);
    const site = success && metadata.site(output.site);
    // A thread that gives up has no better way than MPI_Abort.
    if (!site || callOf(site).family === 'abort') return [];
    const { problem, level } = output;
    const other = metadata.site(output.other);
    if (problem === 'other-thread' && callOf(site).family === 'finalize') return [];
    // No library is known to mind a query, nor mpi4py's MPI_Finalize after an import in a thread.
    const isMild =
      [site, other].some((call) => call && callOf(call).isQuery) ||
      (problem === 'finalize' && !site.location && isInForeignCode(site));
    const severity: Severity = isMild ? 'warning' : 'error';
    return { problem, level, severity, rank, site, other, init: siteOfFamily(process, 'init') };
  });
}

function toFinding(all: readonly [Misuse, ...Misuse[]]): Finding {
  const first = all.find(({ severity }) => severity === 'error') ?? all[0];
  const { site, other, init, severity } = first;
  const ranks = sortedRanks(new Set(all.map(({ rank }) => rank)));
  const rest = all
    .filter((misuse) => lineKeyOf(misuse.site) !== lineKeyOf(site))
    .map((misuse) => misuse.site);
  const also =
    concernsLevel(first) && rest.length > 0
      ? ` The same goes for ${listSome(rest.map(callAt), MAX_CALLS_NAMED)}.`
      : '';
  const related = [other, first.problem === 'finalize' || concernsLevel(first) ? init : undefined, ...rest];
  const callers = [...groupBy(all, ({ rank }) => rank).values()].map(
    (own) => own.find((misuse) => misuse.site.key === site.key) ?? own[0],
  );
  return {
    kind: 'thread-level',
    severity,
    ranks,
    message: describe(first, nameRanks(ranks)) + also,
    locations: site.location
      ? distinctLocations([site, ...related].map((call) => call?.location ?? null))
      : [],
    module: moduleOf(site),
    stacks: stacksOf(callers),
  };
}

function describe({ problem, level, site, other, init }: Misuse, ranks: string): string {
  const start = init ? callAt(init) : 'MPI_Init';
  const meanwhile = `On ${ranks}, a thread calls ${callAt(site)} while another is in ${other ? callAt(other) : 'a call'}`;
  switch (problem) {
    case 'other-thread':
      return (
        `On ${ranks}, a second thread calls ${callAt(site)}, but ${start} provided only ${level}. Ask MPI_Init_thread ` +
        'for MPI_THREAD_MULTIPLE, or for MPI_THREAD_SERIALIZED if the calls never overlap.'
      );
    case 'overlap':
      return `${meanwhile}, but ${start} provided only ${level}. Ask for MPI_THREAD_MULTIPLE, or make the calls under one lock.`;
    case 'finalize':
      return `On ${ranks}, ${callAt(site)} is called by another thread than ${start}. Only that thread may call it.`;
    case 'collectives':
      return `${meanwhile} on the same communicator, so ranks may match them in either order. Give each thread a communicator of its own.`;
    case 'request':
      return `${meanwhile} for the same request. Only one thread may wait for a request at a time.`;
  }
}
