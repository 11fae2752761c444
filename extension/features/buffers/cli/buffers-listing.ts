import { table as align } from '../../../cli/output';
import { nameProcesses } from '../../../core/launches';
import { pathNameIn } from '../../../core/path-names';
import { countOf, formatCount } from '../../../core/wording';
import { callsAt } from '../history';
import type { OpenCapture } from '../open-capture';
import { readPage } from '../page';
import { objectLines } from '../pickle/tree';
import { partsOf, shownColumns, type Table } from '../table';
import { previewText } from '../text';
import {
  describeContents,
  describeCut,
  describeDirection,
  describePeer,
  describeRemainder,
  describeSize,
  describeUnmeasured,
} from '../wording';

const LISTED_COLUMNS = 12;

/** The readable listing of a buffer: a heading, its first rows, and notes on what is missing. */
export async function listingOf(
  opened: OpenCapture,
  sampled: boolean,
  maxRows: number,
  block: number | undefined,
): Promise<string[]> {
  const { capture, view } = opened;
  const { process, site, callNumber, id } = capture;
  const pickled = await opened.pickled(block);
  const what = describeContents(opened, pickled);
  const details = [`${describeDirection(capture)} ${what}`, describeSize(capture), describePeer(capture)];
  const lines = [
    `${nameProcesses([process])}  ${site.call} at ${pathNameIn(process, site)}  call ${formatCount(callNumber)}  id ${id}`,
    `  ${details.filter(Boolean).join(', ')}`,
  ];
  const parts = partsOf(view).filter((part) =>
    block === undefined ? !view.whole || part.id === 'all' : part.block === block,
  );
  if (pickled) for (const line of objectLines(pickled, maxRows)) lines.push(`    ${line}`);
  for (const part of pickled ? [] : parts) {
    if (part.block !== undefined) lines.push(`  ${part.label}`);
    const text = await previewText(part.table);
    if (text) lines.push(`    ${text}`);
    for (const line of await rowsOf(part.table, maxRows)) lines.push(`    ${line}`);
  }
  const thinned = `Sampled: not all of the ${countOf(callsAt(process, site.key), 'call')} from this line were kept.`;
  const notes = [
    describeCut(capture),
    pickled?.partial,
    describeUnmeasured(capture),
    describeRemainder(view),
    sampled ? thinned : null,
  ];
  return [...lines, ...notes.flatMap((note) => (note ? [`  ${note}`] : []))];
}

async function rowsOf(table: Table, maxRows: number): Promise<string[]> {
  const indices = Array.from({ length: Math.min(maxRows, table.shownRows) }, (_, index) => index);
  if (indices.length === 0) return [];
  const allColumns = shownColumns(table);
  const columns = allColumns.slice(0, LISTED_COLUMNS);
  const more = allColumns.length > columns.length ? ['…'] : [];
  const hasPeers = table.blocks.length > 0;
  const heading = ['#', ...(hasPeers ? ['peer'] : []), ...columns.map(({ path }) => path), ...more];
  const rows = (await readPage(table, indices, { columns, format: 'exact' })).map(
    ({ index, place, peer, cells }) => [
      place || `${index}`,
      ...(hasPeers ? [`${peer ?? ''}`] : []),
      ...cells.map((cell, column) => (columns[column]?.kind === 'text' ? JSON.stringify(cell) : cell)),
      ...more,
    ],
  );
  const rest = table.shownRows - indices.length;
  return [
    ...align([heading, ...rows], [...heading.keys()]),
    ...(rest > 0 ? [`… ${countOf(rest, 'more row')} (--elements shows more)`] : []),
  ];
}
