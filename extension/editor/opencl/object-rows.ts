import type { CallSite, Process } from '../../model/job';
import { infoOf, stateOf, titleOf, traitsOf } from '../../model/opencl/describe';
import type { ObjectKind } from '../../model/opencl/facts';
import type { Family, OpenClObject } from '../../model/opencl/object';
import { hasEntries, openGroup, outlineOf, type Group, type OutlineEntry } from '../../model/opencl/outline';
import type { ObjectRegistry } from '../../model/opencl/registry';
import { countOf, formatCount, placeOf } from '../../model/wording';
import { icon, warningRow, type RowOptions } from './row';

const ICONS: Readonly<Record<ObjectKind, string>> = {
  platform: 'layers',
  device: 'chip',
  context: 'package',
  queue: 'list-ordered',
  buffer: 'database',
  image: 'file-media',
  pipe: 'arrow-swap',
  sampler: 'filter',
  program: 'file-code',
  kernel: 'zap',
  event: 'pulse',
  svm: 'symbol-reference',
};

export interface RankRowOptions {
  readonly withReleased: boolean;
  readonly expanded: boolean;
  /** Ranks repeat in a job that starts several programs. */
  readonly withPid: boolean;
}

export function rankRow(process: Process, registry: ObjectRegistry, options: RankRowOptions): RowOptions {
  const { alive, released } = registry.totals;
  return {
    key: `${process.id}`,
    label: options.withPid ? `Rank ${process.rank} (pid ${process.pid})` : `Rank ${process.rank}`,
    description: `${formatCount(alive)} alive · ${formatCount(released)} released`,
    tooltip: `${process.executable}\npid ${process.pid} on ${process.host}`,
    icon: icon('server-process'),
    expanded: options.expanded,
    children: () => {
      const rows = usedRoots(registry.roots, options.withReleased).map((entry) =>
        entryRow(entry, options.withReleased, true),
      );
      return [
        ...registry.omissions.map((omission, index) =>
          warningRow(`omission ${index}`, 'Not listed', omission),
        ),
        ...(rows.length > 0 ? rows : [nothingAliveRow(released)]),
      ];
    },
  };
}

/** Starts at the devices that have objects. Their tooltips name the platform. */
function usedRoots(family: Family | null, withReleased: boolean): OutlineEntry[] {
  return [...(family?.broods ?? [])]
    .flatMap(([, { kind, all }]): OutlineEntry[] => {
      if (kind === 'platform') return all.flatMap(({ children }) => usedRoots(children, withReleased));
      if (kind !== 'device') return [];
      return all.filter(({ children }) => hasEntries(children, withReleased)).map((object) => ({ object }));
    })
    .concat(outlineOf(family, withReleased).filter((entry) => !isHardware(entry)));
}

function isHardware(entry: OutlineEntry): boolean {
  const { kind } = 'object' in entry ? entry.object : entry.group;
  return kind === 'platform' || kind === 'device';
}

function nothingAliveRow(released: number): RowOptions {
  if (released === 0) return { key: 'none', label: 'No context was created', icon: icon('info') };
  return {
    key: 'released',
    label: `${countOf(released, 'object')}, all released`,
    description: 'show them',
    icon: icon('pass'),
    command: { command: 'rankscope.opencl.showReleased', title: 'Show Released Objects' },
  };
}

function entryRow(entry: OutlineEntry, withReleased: boolean, expanded: boolean): RowOptions {
  return 'object' in entry
    ? objectRow(entry.object, withReleased, expanded)
    : groupRow(entry.group, withReleased);
}

function objectRow(object: OpenClObject, withReleased: boolean, expanded: boolean): RowOptions {
  const { kind, alive, children, site } = object;
  const failed = infoOf(object).buildStatus === 'ERROR';
  const row: RowOptions = {
    key: `${object.id}`,
    label: titleOf(object),
    description: [stateOf(object), shortHandle(object), traitsOf(object)].filter(Boolean).join(' · '),
    tooltip: tooltipOf(object),
    icon: icon(ICONS[kind], !alive ? 'disabledForeground' : failed ? 'list.errorForeground' : undefined),
    handle: object.handleText,
    location: site?.location,
  };
  if (!hasEntries(children, withReleased)) {
    const location = site?.location;
    return location
      ? {
          ...row,
          command: { command: 'rankscope.openSource', title: 'Go to Creation', arguments: [location] },
        }
      : row;
  }
  // A queue's events come and go too fast to be worth the space until they are asked for.
  const open = expanded && kind !== 'queue';
  return {
    ...row,
    // VS Code leaves a known row closed when it gains its first child.
    key: open ? `${row.key} open` : row.key,
    expanded: open,
    children: () => outlineOf(children, withReleased).map((entry) => entryRow(entry, withReleased, expanded)),
  };
}

/** A side bar cuts off the end of a row, and the end is where handles differ. */
function shortHandle({ handleText }: OpenClObject): string {
  return handleText.replace(/^0x\w{2,}(\w{4})$/, '0x…$1');
}

function groupRow(group: Group, withReleased: boolean): RowOptions {
  const { key, kind, title, site, alive, isRange } = group;
  return {
    key,
    label: title,
    description: [!isRange && site && placeOf(site), withReleased && `${formatCount(alive)} alive`]
      .filter(Boolean)
      .join(' · '),
    tooltip: site ? `Created by ${callAt(site)}` : title,
    icon: icon(ICONS[kind], alive === 0 ? 'disabledForeground' : undefined),
    location: site?.location,
    children: () => openGroup(group).map((entry) => entryRow(entry, withReleased, false)),
  };
}

function tooltipOf(object: OpenClObject): string {
  const { site, releasedAt, platform, refCount, alive } = object;
  const properties = Object.entries(infoOf(object))
    .filter(([name, value]) => name !== 'call' && name !== 'refCountSampled' && value !== '')
    .map(
      ([name, value]) =>
        `${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}: ${String(value)}`,
    );
  return [
    object.toString(),
    site && `${refCount === null ? 'Found' : 'Created'} by ${callAt(site)}`,
    releasedAt && `Released by ${callAt(releasedAt)}`,
    alive && refCount === 0 && 'The objects under it keep it alive.',
    object.refCountSampled && 'Its reference count changes too often to record every step.',
    ...properties,
    platform && `platform: ${platform.properties.name ?? platform.handleText}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function callAt(site: CallSite): string {
  return `${site.call} at ${placeOf(site)}`;
}
