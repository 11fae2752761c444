import { ageOf } from '../../core/age';
import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { isLeftOnDevice, type Capture } from '../../core/capture';
import type { Communicator } from '../../core/handles';
import { typeNameOf } from '../../core/layout';
import { formatCount, formatSeconds } from '../../core/wording';
import { datatypeName, memoryLayout } from '../../layout/datatype-layout';
import { declarationOf } from '../../layout/variables/declaration-text';
import { byteMapOf } from './byte-map';
import { orErrorMessage, type OpenTable, type CaptureCache } from './capture-cache';
import type { Column } from './columns';
import { suggestShape, tileGridOf } from './grid';
import { callersOf, callsAt, isSampled, placeAt, seriesOf, type Place } from './history';
import { locate } from './locate';
import type { BufferChoice, ShownBuffer, ShownColumn, ShownLayout, ShownSite } from './shown';
import { hasBuffers, labelSites, rankLabel, siteUses } from './sites';
import { MAX_COLUMNS, shownColumns } from './table';
import { previewText } from './text';
import type { ViewAs } from './view-as';
import {
  describeContents,
  describeCut,
  describePeer,
  describeRemainder,
  describeSize,
  describeUnmeasured,
} from './wording';

/** Null while no call has moved any data. */
export async function showSite(
  cache: CaptureCache,
  choice: BufferChoice,
  viewAsAt: (site: CallSite) => ViewAs | null,
): Promise<ShownSite | null> {
  const { recording } = cache;
  const uses = siteUses(recording.snapshot).filter(
    (use) => hasBuffers(use) || use.site.key === choice.siteKey,
  );
  const wanted =
    uses.find(({ site }) => site.key === choice.siteKey) ?? uses.toSorted((a, b) => b.bytes - a.bytes)[0];
  const located = wanted && (await locate(cache, wanted, choice));
  if (!located) return null;
  const { site, process, directions, direction, place } = located;
  const siteKey = site.key;
  const callers = place ? callersOf(recording.snapshot, place.capture) : wanted.processes;
  return {
    sites: labelSites(uses),
    siteKey,
    location: site.location,
    watched: recording.isWatched(siteKey),
    isMpi: callOf(site).library === 'mpi',
    isWindow: callOf(site).keepsWindow,
    processes: callers.map((one) => ({ value: one.id, label: rankLabel(one) })),
    process: process.id,
    directions,
    direction,
    buffer: place
      ? await showBuffer(cache, place, choice.part ?? '', viewAsAt(site), callsAt(process, siteKey))
      : null,
  };
}

export function showColumn({ path, layout, kind }: Column): ShownColumn {
  return { path, kind, type: typeNameOf(layout) };
}

/** The MPI datatype's layout, followed by the declared type and the View As type if they exist. */
export function showLayouts({ capture, description, view, block }: OpenTable): ShownLayout[] {
  const datatype = (view.whole ? undefined : capture.blocks[block ?? 0]?.datatype) ?? capture.datatype;
  const named = datatype === capture.datatype ? description.layout : null;
  const sent = { ...(named ?? memoryLayout(datatype)), name: datatypeName(datatype) };
  const others = [
    {
      title: `Declared type${description.variable ? ` of ${description.variable}` : ''}`,
      layout: description.declared,
    },
    { title: 'Viewed as', layout: view.source === 'chosen' ? view.whole?.memory : null },
  ];
  return [
    { title: 'MPI datatype', map: byteMapOf(sent), shift: description.declaredOffset, declaration: '' },
    ...others.flatMap(({ title, layout }) =>
      layout ? [{ title, map: byteMapOf(layout), shift: 0, declaration: declarationOf(layout) }] : [],
    ),
  ];
}

/**
 * The capture's communicator if it is Cartesian, else the rank's only Cartesian one of the same size: a field
 * is often gathered on MPI_COMM_WORLD.
 */
export function cartesianOf({ communicator, process }: Capture): Communicator | null {
  if (communicator?.cartesianDimensions) return communicator;
  const grids = process.communicators.filter(
    ({ cartesianDimensions, members }) =>
      cartesianDimensions && members.length === communicator?.members.length,
  );
  return grids.length === 1 ? (grids[0] ?? null) : null;
}

async function showBuffer(
  cache: CaptureCache,
  { capture, position, total }: Place,
  part: string,
  wanted: ViewAs | null,
  calls: number,
): Promise<ShownBuffer> {
  const { recording } = cache;
  const own = { process: capture.process.id, id: capture.id };
  await cache.capture(own, capture);
  const before =
    position > 0 ? (await placeAt(recording, seriesOf(capture), position - 1))?.capture : undefined;
  const asWanted = await orErrorMessage(cache.table({ ...own, part, viewAs: wanted, earlierId: null }));
  const viewAs = typeof asWanted === 'string' ? null : wanted;
  const opened =
    typeof asWanted === 'string' ? await cache.table({ ...own, part, viewAs, earlierId: null }) : asWanted;
  const { view, table, description } = opened;
  const columns = shownColumns(table);
  const process = recording.snapshot.processes.find(({ id }) => id === own.process) ?? capture.process;
  const dimensions = cartesianOf(capture)?.cartesianDimensions;
  const cut = describeCut(capture);
  const leftOnDevice = isLeftOnDevice(capture);
  const pickled = await cache.pickled(opened);
  const remedy =
    recording.snapshot.phase === 'running' ? 'Watch keeps later ones whole.' : 'Full capture keeps all.';
  const warnings = [
    typeof asWanted === 'string' && `The type chosen for this call cannot be used. ${asWanted}`,
    !leftOnDevice && cut && `${cut} Every figure here covers that part alone. ${remedy}`,
    pickled?.partial,
    describeUnmeasured(capture),
    describeRemainder(view),
    columns.length > MAX_COLUMNS && `Only the first ${MAX_COLUMNS} fields are shown. An export has them all.`,
  ];
  const hasPositionalNames =
    view.source === 'datatype' && table.row.kind === 'struct' && table.row.role === 'struct';
  return {
    ref: { ...own, part: opened.id, viewAs, earlierId: before?.id ?? null },
    position,
    kept: total,
    callNumber: capture.callNumber,
    calls,
    earlierCallNumber: before?.callNumber ?? null,
    age: ageOf(recording.snapshot, capture.time),
    sampled: isSampled(process, capture.site.key, total),
    cut: cut !== null,
    leftOnDevice,
    contents: describeContents(opened, pickled),
    text: await previewText(table),
    hasObject: pickled !== null,
    columnMajor: table.array?.order === 'F',
    details: [
      describeSize(capture),
      describePeer(capture),
      capture.sequence > 0 ? `collective ${formatCount(capture.sequence)}` : '',
      `at ${formatSeconds(capture.time)}`,
    ].filter(Boolean),
    notes: [
      ...warnings.flatMap((text) => (text ? [{ severity: 'warning', text } as const] : [])),
      ...(hasPositionalNames && description.note
        ? [{ severity: 'info', text: description.note } as const]
        : []),
    ],
    parts: opened.parts.map(({ id, label }) => ({ value: id, label })),
    columns: columns.slice(0, MAX_COLUMNS).map(showColumn),
    rows: table.shownRows,
    suggestedShape: suggestShape(
      Math.floor(table.data.size / table.row.extent),
      table.array?.shape ?? table.dimensions,
    ),
    tileGrid: dimensions ? tileGridOf(dimensions) : null,
  };
}
