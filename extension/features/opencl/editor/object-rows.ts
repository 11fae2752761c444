import type { CallSite } from '../../../core/call-site';
import { titleOfProcess } from '../../../core/launches';
import { countOf, formatBytes, formatCount, formatLocation, placeOf } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import { icon } from '../../../shell/tree-row';
import { showArguments } from '../arguments';
import { infoOf, markOf, nounOf, stateOf, titleOf, traitsOf } from '../describe';
import { nameOf } from '../device-memory';
import { findObjects } from '../find';
import type { ObjectKind } from '../metadata';
import { isMemory, type OpenClObject } from '../object';
import { hasEntries, openGroup, outlineOf, type Group, type OutlineEntry } from '../outline';
import type { OpenClProcess } from '../processes';
import { warningRow, type Action, type Row } from './row';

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

const MAX_MATCHES = 200;

/** The inputs for building one rank's rows. */
export interface RowInputs {
  readonly job: Job;
  readonly clProcess: OpenClProcess;
  readonly withReleased: boolean;
  readonly filter: string;
  readonly isWatched: (kernel: string) => boolean;
}

/** `withPid`: ranks repeat in a job that starts several programs. */
export function rankRow(inputs: RowInputs, expanded: boolean, withPid: boolean): Row {
  const { process, registry } = inputs.clProcess;
  const { totals, memory } = registry;
  return {
    key: `${process.id}${inputs.filter && ' filtered'}`,
    label: withPid && !process.mpi ? `Rank ${process.rank} (pid ${process.pid})` : titleOfProcess(process),
    totals: `${formatCount(totals.alive)} alive · ${formatCount(totals.released)} released · ${formatBytes(memory.bytes)} · peak ${formatBytes(memory.peak)}`,
    tooltip: `${process.executable}\npid ${process.pid} on ${process.host}`,
    icon: icon('server-process'),
    expanded,
    children: () => [
      ...registry.omissions.map((omission, index) => warningRow(`omission ${index}`, 'Not listed', omission)),
      ...(inputs.filter ? matchingRows(inputs) : rootRows(inputs)),
    ],
  };
}

function rootRows(inputs: RowInputs): Row[] {
  const { registry } = inputs.clProcess;
  const rows = outlineOf(registry.roots, inputs.withReleased)
    .filter((entry) => !('object' in entry) || isUsed(entry.object, inputs))
    .map((entry) => entryRow(entry, inputs, true));
  return rows.length > 0 ? rows : [nothingAliveRow(registry.totals.released)];
}

/** Whether an object is worth showing. Programs enumerate every platform and device, but use few. */
function isUsed(object: OpenClObject, inputs: RowInputs): boolean {
  if (object.refCount !== null) return true;
  return outlineOf(object.children, inputs.withReleased).some(
    (entry) => !('object' in entry) || isUsed(entry.object, inputs),
  );
}

function matchingRows(inputs: RowInputs): Row[] {
  const matches = findObjects(inputs.clProcess.registry, inputs.filter, inputs.withReleased);
  const rows = matches.slice(0, MAX_MATCHES).map((object) => objectRow(object, inputs, false));
  if (rows.length > 0 && rows.length === matches.length) return rows;
  const label =
    rows.length === 0 ? 'No object matches' : `and ${formatCount(matches.length - rows.length)} more`;
  return [...rows, { key: 'more', label, icon: icon('info') }];
}

function nothingAliveRow(released: number): Row {
  if (released === 0) return { key: 'none', label: 'No context was created', icon: icon('info') };
  return {
    key: 'released',
    label: `${countOf(released, 'object')}, all released`,
    description: 'show them',
    icon: icon('pass'),
    command: { command: 'rankscope.opencl.showReleased', title: 'Show Released Objects' },
  };
}

function entryRow(entry: OutlineEntry, inputs: RowInputs, expanded: boolean): Row {
  return 'object' in entry ? objectRow(entry.object, inputs, expanded) : groupRow(entry.group, inputs);
}

function objectRow(object: OpenClObject, inputs: RowInputs, expanded: boolean): Row {
  const { kind, alive, children, site, createdAt } = object;
  const name = nameOf(inputs.clProcess.registry, object);
  const actions = actionsOf(object, inputs);
  const failed = infoOf(object).buildStatus === 'ERROR';
  const row: Row = {
    key: `${object.id}`,
    label: name ?? titleOf(object),
    description: [
      actions.includes('watching') && 'watched',
      isMemory(object) && (createdAt ? formatLocation(createdAt) : site && placeOf(site)),
      name && `${markOf(object)} ${nounOf(object)}`,
      stateOf(object),
      shortHandle(object),
      traitsOf(object),
    ]
      .filter(Boolean)
      .join(' · '),
    tooltip: tooltipOf(object),
    icon: icon(ICONS[kind], !alive ? 'disabledForeground' : failed ? 'list.errorForeground' : undefined),
    handle: object.handleText,
    location: createdAt,
    target: { job: inputs.job, clProcess: inputs.clProcess, object },
    actions,
  };
  if (kind === 'kernel' && object.properties.arguments)
    return { ...row, children: () => argumentRows(object, inputs) };
  if (!hasEntries(children, inputs.withReleased)) {
    const command = createdAt && {
      command: 'rankscope.openSource',
      title: 'Go to Creation',
      arguments: [createdAt],
    };
    return { ...row, command: command ?? undefined };
  }
  // Queues start collapsed, since their events are too short-lived to be useful by default.
  const open = expanded && kind !== 'queue';
  return {
    ...row,
    expanded: open,
    children: () =>
      outlineOf(children, inputs.withReleased)
        .filter((entry) => !('object' in entry) || isUsed(entry.object, inputs))
        .map((entry) => entryRow(entry, inputs, expanded)),
  };
}

function actionsOf(
  { kind, source, build, parent, properties }: OpenClObject,
  { isWatched }: RowInputs,
): Action[] {
  if (kind === 'buffer' || kind === 'image') return ['contents'];
  const actions: (Action | false)[] = [
    Boolean(source ?? (kind === 'kernel' && parent?.source)) && 'source',
    Boolean(build?.log.trim()) && 'log',
    kind === 'kernel' && 'launches',
    kind === 'kernel' && (isWatched(properties.name ?? '') ? 'watching' : 'unwatched'),
  ];
  return actions.filter((action) => action !== false);
}

/** A kernel's arguments, with their values at the last recorded launch. */
function argumentRows(kernel: OpenClObject, inputs: RowInputs): Row[] {
  const { registry } = inputs.clProcess;
  const launch = registry.activity.lastLaunchOf(kernel);
  const rows = showArguments(registry, kernel, launch?.arguments).map(
    ({ name, type, value, object }, index) => ({
      ...(object ? objectRow(object, inputs, false) : { value }),
      key: `${index}`,
      label: name,
      description: [value, type].filter(Boolean).join(' · '),
      tooltip: `${type} ${name}${launch ? `\n${value} at the last listed launch` : ''}`,
      icon: icon('symbol-parameter'),
      children: undefined,
    }),
  );
  return rows.length > 0 ? rows : [{ key: 'none', label: 'Not launched yet', icon: icon('info') }];
}

/** Keeps a handle's last digits, which are the ones that differ and which a narrow side bar would cut off. */
function shortHandle({ handleText }: OpenClObject): string {
  return handleText.replace(/^0x\w{2,}(\w{4})$/, '0x…$1');
}

function groupRow(group: Group, inputs: RowInputs): Row {
  const { withReleased } = inputs;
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
    children: () => openGroup(group).map((entry) => entryRow(entry, inputs, false)),
  };
}

function tooltipOf(object: OpenClObject): string {
  const { site, releasedAt, platform, refCount, alive, variable } = object;
  const properties = Object.entries(infoOf(object))
    .filter(([name, value]) => name !== 'call' && name !== 'refCountSampled' && value !== '')
    .map(
      ([name, value]) =>
        `${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}: ${String(value)}`,
    );
  return [
    object.toString(),
    variable && `Assigned to ${variable.name} at ${formatLocation(variable.location)}`,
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
