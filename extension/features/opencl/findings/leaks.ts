import type { CallSite } from '../../../core/call-site';
import { isInForeignCode } from '../../../core/sites';
import { countOf, formatBytes } from '../../../core/wording';
import type { ObjectKind } from '../metadata';
import type { ObjectCollection, OpenClObject } from '../object';
import type { OpenClProcess } from '../processes';
import { callAt, type Fault } from './fault';

/** While a process runs, this many unreleased objects from one line are worth a note. */
const MANY = 1000;

/** The objects from one line that the program still holds. */
interface Held {
  readonly kind: ObjectKind;
  readonly site: CallSite | null;
  count: number;
  bytes: number;
  /** Objects that the program released, but that these objects keep alive. */
  readonly keeps: Set<OpenClObject>;
}

export function leakFaults(clProcess: OpenClProcess): Fault[] {
  const { process, registry } = clProcess;
  const running = process.state === 'running' || process.state === 'in-call';
  // A process that was killed or failed never reached its clean-up.
  if (!running && (process.state !== 'exited' || process.exitCode !== 0)) return [];
  if (running && registry.totals.alive < MANY && registry.unlisted.length === 0) return [];
  return heldBy(clProcess)
    .filter(({ count }) => count >= (running ? MANY : 1))
    .map(({ kind, site, count, bytes, keeps }) => {
      const noun = kind === 'svm' ? 'SVM allocation' : kind;
      const what = `${countOf(count, noun)}${bytes > 0 ? ` (${formatBytes(bytes)})` : ''} from ${callAt(site)}`;
      const kept = [...keeps].slice(0, 3).map((object) => `the ${object.kind} from ${callAt(object.site)}`);
      const effect = kept.length > 0 ? ` That keeps alive ${kept.join(' and ')}.` : '';
      return {
        kind: 'opencl-leak',
        // A library's caches and an interpreter's globals live to the end, and are not the user's to release.
        severity: running || !site || isInForeignCode(site) ? 'info' : 'warning',
        key: `${kind} ${site?.key ?? ''}`,
        message: running
          ? `${what} have not been released so far.`
          : `${what} ${count === 1 ? 'was' : 'were'} never released.${effect}`,
        site,
        locations: [site?.location],
      };
    });
}

function heldBy({ registry }: OpenClProcess): Held[] {
  const bySite = new Map<string, Held>();
  const heldAt = (kind: ObjectKind, site: CallSite | null): Held => {
    const key = `${kind} ${site?.key ?? ''}`;
    const held = bySite.get(key) ?? { kind, site, count: 0, bytes: 0, keeps: new Set() };
    bySite.set(key, held);
    return held;
  };
  const visit = (collection: ObjectCollection | null): void => {
    for (const { kind, site, alive } of collection?.bySite.values() ?? []) {
      const held = heldAt(kind, site);
      for (const object of alive) {
        visit(object.children);
        if (!object.refCount) continue;
        held.count++;
        held.bytes += object.properties.size ?? 0;
        for (let { parent } = object; parent?.refCount === 0; parent = parent.parent) held.keeps.add(parent);
      }
    }
  };
  visit(registry.roots);
  // A count that is not final, as after `_exit`, includes the few objects that were in use at the time.
  for (const { kind, site, alive, sampled } of registry.unlisted)
    if (!sampled || alive >= MANY) heldAt(kind, site).count += alive;
  return [...bySite.values()];
}
