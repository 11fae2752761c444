import * as v from 'valibot';
import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import type { FindingKind } from '../../core/finding';
import type { Process } from '../../core/job';
import { areInOneLibraryCall, isInInstalledLibrary } from '../../core/sites';
import { baseName, callAt, countOf, formatCount, placeOf, shortName } from '../../core/wording';
import { isFortran } from '../../layout/variables/declaration-text';
import { alsoOn, FindingCollector } from './finding-collector';
import { newRecords } from './new-records';
import { PASS_NO_SECTION } from './temporaries';

/** See `BufferFault` in native/probe/core/buffer_faults.h. */
const RECORD = v.object({
  fault: v.picklist([
    'freed',
    'reallocated',
    'unmapped',
    'returned',
    'changed',
    'written',
    'past-block',
    'unreadable',
    // No fault: the window whose memory was given up then ended, with no communication in between.
    'unused',
  ]),
  site: v.number(),
  role: v.picklist(['send', 'receive', 'origin', 'window', 'file', 'host']),
  place: v.number(),
  seenAt: v.number(),
  value: v.number(),
  limit: v.number(),
});

type FaultRecord = v.InferOutput<typeof RECORD>;

interface Fault extends Omit<FaultRecord, 'site' | 'place' | 'seenAt'> {
  readonly site: CallSite;
  /** Where its memory ended. For a frame that has returned, a line of that function. */
  readonly place: CallSite | undefined;
  readonly seenAt: CallSite | undefined;
}

const RELEASES: readonly Fault['fault'][] = ['freed', 'reallocated', 'unmapped'];
const HARMLESS = ' Nothing was communicated in between, so this run came to no harm.';
const WAIT = 'the wait or test that completes the request';

/** What each buffer is called, for how long it is in use, and what ends that. */
const ROLES: Record<Fault['role'], readonly [name: string, during: string, end: string]> = {
  send: ['send buffer', 'the send was pending', WAIT],
  receive: ['receive buffer', 'the receive was pending', WAIT],
  origin: [
    'origin buffer',
    'the access was pending',
    'the flush, unlock, fence or wait that completes the access',
  ],
  window: ['memory', 'the window still had it', 'MPI_Win_free or MPI_Win_detach'],
  file: ['buffer', 'the file access was pending', 'the call that completes the access'],
  host: ['host memory', 'the command was pending', 'a wait for its event, or clFinish'],
};

/** Finds buffers that ended or changed while MPI or OpenCL could use them. */
export const checkBufferFaults = checkOf(({ fault }) => fault !== 'past-block');

export const checkHeapBlocks = checkOf(({ fault }) => fault === 'past-block');

function checkOf(isWanted: (record: FaultRecord) => boolean): Check {
  return (recording) => {
    const unread = newRecords('buffer.fault', RECORD);
    const known = new Map<number, FaultRecord[]>();
    return () => {
      const collector = new FindingCollector();
      for (const process of recording.snapshot.processes) {
        const records = [...(known.get(process.id) ?? []), ...unread(process).filter(isWanted)];
        known.set(process.id, records);
        const unused = new Set(records.filter(({ fault }) => fault === 'unused').map(({ site }) => site));
        for (const record of records) {
          const isHarmless = unused.has(record.site) && RELEASES.includes(record.fault);
          if (record.fault !== 'unused') add(process, record, isHarmless, collector);
        }
      }
      return Promise.resolve({ findings: collector.findings, unchecked: [] });
    };
  };
}

function add(
  { rank, metadata }: Process,
  record: FaultRecord,
  isHarmless: boolean,
  collector: FindingCollector,
): void {
  const site = metadata.site(record.site);
  if (!site) return;
  const fault: Fault = {
    ...record,
    site,
    place: metadata.site(record.place),
    seenAt: metadata.site(record.seenAt),
  };
  const blame = isLibrarys(fault)
    ? ` This is inside ${baseName(site.frames[0]?.module ?? '')}, so the fault is that library's.`
    : '';
  const kind = kindOf(fault);
  collector.add({
    kind,
    severity: blame ? 'info' : isHarmless ? 'warning' : 'error',
    variant: `${fault.fault} ${fault.role} ${isHarmless}`,
    sites: fault.place ? [site, fault.place] : [site],
    related: fault.seenAt?.location,
    ranks: [rank],
    ...((kind === 'layout-mismatch' || kind === 'buffer-lifetime') && !isHarmless && { overruns: true }),
    describe: (all) =>
      `${callAt(site)} on rank ${rank} ${describe(fault)}${isHarmless ? HARMLESS : ''}${alsoOn([rank], all)}${blame}`,
  });
}

/** A send buffer that is freed has always been a `buffer-modified`, and suppressions name it so. */
function kindOf({ fault, role }: Fault): FindingKind {
  if (fault === 'past-block') return 'layout-mismatch';
  if (fault === 'unreadable') return 'invalid-argument';
  return fault === 'changed' || fault === 'written' || role === 'send'
    ? 'buffer-modified'
    : 'buffer-lifetime';
}

function isLibrarys({ fault, role, site, place, seenAt }: Fault): boolean {
  // A library may post a receive with room to spare, for a message whose size it knows.
  if (fault === 'past-block')
    return role === 'receive' && isInInstalledLibrary(site) && callOf(site).family !== 'collective';
  const end = seenAt ?? place;
  return end !== undefined && areInOneLibraryCall(site, end);
}

/** What follows "MPI_Irecv (solver.c:9) on rank 0". */
function describe(fault: Fault): string {
  const [name, during, end] = ROLES[fault.role];
  const before = fault.seenAt ? ` before ${callAt(fault.seenAt)}` : '';
  const at = fault.place ? ` at ${placeOf(fault.place)}` : '';
  switch (fault.fault) {
    case 'past-block':
      return `has a ${fault.role === 'window' ? 'size' : 'count'} that takes its ${name} ${countOf(fault.value, 'byte')} past the end of a heap block of ${countOf(fault.limit, 'byte')}. Pass one that fits, or allocate more.`;
    case 'unreadable':
      return 'has a base address at which the process has no memory. Allocate the memory first.';
    case 'changed':
      return `had its ${name} changed${before}, while ${during}. Leave it alone until ${end}.`;
    case 'written':
      return `had byte ${formatCount(fault.value)} of its ${name} written by the program${before}, while ${during}. Leave it alone until ${end}.`;
    case 'returned': {
      const owner = fault.place?.caller ? shortName(fault.place.caller) : 'a function';
      return `has its ${name} on the stack of ${owner}${fault.place ? ` (${placeOf(fault.place)})` : ''}, and it went out of scope${before}, while ${during}. Give it memory that lasts until ${end}.`;
    }
    default:
      return isTemporary(fault)
        ? `is given a temporary copy as its ${name}, which the compiler frees${at} while ${during}. ${PASS_NO_SECTION}`
        : `had its ${name} ${fault.fault}${at} while ${during}. Keep it until ${end}.`;
  }
}

/** Fortran copies an array section for a call, and frees the copy on the same line. */
function isTemporary({ fault, site, place }: Fault): boolean {
  const line = place?.location;
  if (fault !== 'freed' || !line || !isFortran(line.file)) return false;
  return site.stack.some(({ location }) => location?.file === line.file && location.line === line.line);
}
