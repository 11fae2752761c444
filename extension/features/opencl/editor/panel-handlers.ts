import { ageOf } from '../../../core/age';
import { callOf } from '../../../core/calls';
import type { Recording } from '../../../core/recording';
import { UserError } from '../../../core/user-error';
import { formatBytes, formatCount, placeOf } from '../../../core/wording';
import type { Handlers } from '../../../shell/panel';
import { rankLabel } from '../../buffers';
import type { Command } from '../activity';
import { showArguments } from '../arguments';
import { namedTitleOf, traitsOf } from '../describe';
import { keptOf, occasionOf, skippedNotes, timeOf } from '../device-memory';
import type { SnapshotStore } from '../io/snapshots';
import { pictureOf } from '../picture';
import { openClProcessesOf, type OpenClProcess } from '../processes';
import type { CommandRow, MemorySeries, MemoryUse, OpenClApi, CommandTotals } from '../protocol';
import type { ObjectRegistry } from '../registry';

const PLOT_POINTS = 400;
const PLOTTED_RANKS = 16;

export function panelHandlers(recording: Recording, store: SnapshotStore): Handlers<OpenClApi> {
  const clProcessOf = async (id: number): Promise<OpenClProcess> => {
    const clProcess = (await openClProcessesOf(recording)).find(({ process }) => process.id === id);
    if (clProcess) return clProcess;
    throw new UserError('This rank has made no OpenCL call.', 'Choose another.');
  };
  return {
    ranks: async () =>
      (await openClProcessesOf(recording)).map(({ process }) => ({
        value: process.id,
        label: rankLabel(process),
      })),

    async commands({ process: id, commandName, skip, limit }) {
      const { process, registry } = await clProcessOf(id);
      const { commands } = registry.activity;
      const matching =
        commandName === '' ? commands : commands.filter((command) => commandNameOf(command) === commandName);
      const end = Math.max(0, matching.length - skip);
      return {
        totals: totalsOf(commands),
        rows: matching
          .slice(Math.max(0, end - limit), end)
          .reverse()
          .map((command) => rowOf(registry, command)),
        matching: matching.length,
        made: process.sites.reduce((sum, { site, calls }) => sum + (callOf(site).isProfiled ? calls : 0), 0),
        listed: commands.length,
      };
    },

    async memory() {
      const clProcesses = await openClProcessesOf(recording);
      const lastOf = ({ registry: { memory, activity } }: OpenClProcess): number =>
        Math.max(memory.points.at(-1)?.time ?? 0, (activity.commands.at(-1)?.time ?? 0) / 1e6);
      const step = Math.max(1e-3, ...clProcesses.map(lastOf)) / (PLOT_POINTS - 2);
      const seconds = Array.from({ length: PLOT_POINTS }, (_, index) => index * step);
      const highest = clProcesses
        .toSorted((a, b) => b.registry.memory.peak - a.registry.memory.peak)
        .slice(0, PLOTTED_RANKS)
        .map((clProcess) => seriesOf(clProcess, seconds));
      return { seconds, ranks: clProcesses.map(useOf), highest };
    },

    async image({ process: id, image, position: wanted }) {
      const { process, registry } = await clProcessOf(id);
      const object = registry.get(image);
      if (object?.kind !== 'image')
        throw new UserError('This rank has no such image.', 'Choose one in the OpenCL Objects tree.');
      const kept = keptOf(registry, object);
      const position = Math.min(wanted ?? Infinity, kept.length - 1);
      const snapshot = kept[position];
      const read = async (offset: number, length: number): Promise<Uint8Array> => {
        const bytes = await store.read(process, snapshot?.file ?? 0, offset, length);
        if (bytes) return bytes;
        throw new UserError('This snapshot has made way for newer ones.', 'Choose a later one.');
      };
      const { depth = 0, arraySize = 0, size = 0 } = object.properties;
      const partial = Math.max(depth, arraySize) > 1 || (snapshot?.size ?? size) < size;
      return {
        title: `${namedTitleOf(object)} · ${traitsOf(object)}`,
        notes: [
          ...skippedNotes(registry, object),
          ...(partial ? ['Only the start of the image is copied: its first layer, up to 64 MiB.'] : []),
        ],
        count: kept.length,
        snapshot: snapshot
          ? {
              position,
              occasion: occasionOf(registry, snapshot),
              age: ageOf(recording.snapshot, timeOf(recording, { process, registry }, snapshot)),
              picture: await pictureOf(object.properties, snapshot.size ?? 0, read),
            }
          : null,
      };
    },
  };
}

function commandNameOf({ launch, object, site }: Command): string {
  return (launch ? object?.properties.name : site?.call) ?? 'unknown';
}

function totalsOf(commands: readonly Command[]): CommandTotals[] {
  const totals = new Map<string, { -readonly [Key in keyof CommandTotals]: CommandTotals[Key] }>();
  for (const command of commands) {
    const commandName = commandNameOf(command);
    const total = totals.get(commandName) ?? {
      commandName,
      listed: 0,
      timed: 0,
      seconds: 0,
      longest: 0,
      bytes: 0,
    };
    totals.set(commandName, total);
    total.listed++;
    if (command.seconds === null) continue;
    total.timed++;
    total.seconds += command.seconds;
    total.longest = Math.max(total.longest, command.seconds);
    total.bytes += command.size ?? 0;
  }
  return [...totals.values()];
}

function rowOf(registry: ObjectRegistry, command: Command): CommandRow {
  const { number, launch = null, site, object, seconds, size = null, global, local, offset } = command;
  const shape = (sizes: readonly number[]): string => sizes.map(formatCount).join(' × ');
  const values = launch && object ? showArguments(registry, object, command.arguments) : null;
  const sizes = [
    global && shape(global),
    local && `in groups of ${shape(local)}`,
    offset?.some(Boolean) && `from ${offset.join(', ')}`,
  ];
  return {
    number,
    launch,
    commandName: commandNameOf(command),
    place: site ? placeOf(site) : '',
    location: site?.location ?? null,
    arguments:
      values?.map(({ name, value }) => `${name} = ${value}`).join(', ') ??
      (object ? namedTitleOf(object) : ''),
    sizes: size === null ? sizes.filter(Boolean).join(' ') : formatBytes(size),
    seconds,
    bytes: size,
  };
}

function useOf({ process, registry: { memory } }: OpenClProcess): MemoryUse {
  return { rank: process.rank, label: rankLabel(process), bytes: memory.bytes, peak: memory.peak };
}

/** The peak use in each interval of `seconds`, so that a short peak is visible. */
function seriesOf(clProcess: OpenClProcess, seconds: readonly number[]): MemorySeries {
  const { memory } = clProcess.registry;
  let [next, level] = [0, 0];
  const values = seconds.map((time) => {
    let most = level;
    for (let point = memory.points[next]; point && point.time <= time; point = memory.points[++next]) {
      [most, level] = [Math.max(most, point.most), point.last];
    }
    return most;
  });
  return { ...useOf(clProcess), values };
}
