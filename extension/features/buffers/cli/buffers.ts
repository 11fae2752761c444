import { readFile } from 'node:fs/promises';
import { Option, type Command } from 'commander';
import { wholeNumber } from '../../../cli/options';
import { print, printLines, say } from '../../../cli/output';
import { openLaunch, worldOption } from '../../../cli/world-option';
import { nameProcesses } from '../../../core/launches';
import type { Layout } from '../../../core/layout';
import { messageOf, UserError } from '../../../core/user-error';
import { countOf, formatCount } from '../../../core/wording';
import { captureJson } from '../export/capture-json';
import { EXPORT_FORMATS, exportOf, writeExport, type ExportFormat, type Chunks } from '../io/export-file';
import { openCapture, resolveViewAs, type OpenCapture } from '../open-capture';
import { partsOf } from '../table';
import type { ViewAs } from '../view-as';
import { describeCut, describeRemainder, describeUnmeasured } from '../wording';
import { listingOf } from './buffers-listing';
import { CaptureSearch, type Match, type SearchOptions } from './buffers-search';

const LISTED_BUFFERS = 20;
const LISTED_ROWS = 8;

interface Options extends SearchOptions {
  readonly world?: number;
  readonly json?: boolean;
  readonly elements?: number;
  readonly block?: number;
  readonly format?: ExportFormat;
  readonly out?: string;
  readonly as?: string;
  readonly asFile?: string;
  readonly asType?: string;
  readonly opencl?: boolean;
}

type Open = (match: Match, regroup: boolean) => Promise<OpenCapture>;

export function registerBuffers(program: Command): void {
  program
    .command('buffers')
    .description('Show or export the buffers that ranks sent and received.')
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON, with every buffer and element that was kept')
    .option('--rank <rank>', 'only this world rank', wholeNumber)
    .addOption(worldOption())
    .option('--call <name>', 'only this function, such as MPI_Send')
    .option('--at <file:line>', 'only calls from this line')
    .addOption(
      new Option('--direction <which>', 'only sent or received buffers').choices(['send', 'receive']),
    )
    .option('--id <id>', 'only the buffer with this id on its rank', wholeNumber)
    .option('--last', 'only the newest of the matching buffers, or as many as --limit says')
    .option(
      '--limit <count>',
      `at most this many buffers (${LISTED_BUFFERS} in the readable listing)`,
      wholeNumber,
    )
    .option(
      '--elements <count>',
      `at most this many elements of each (${LISTED_ROWS} in the listing)`,
      wholeNumber,
    )
    .option('--block <number>', 'only this block of a buffer that is divided by peer', wholeNumber)
    .addOption(new Option('--as <text>', 'view as a C declaration or NumPy dtype').conflicts('asFile'))
    .option('--as-file <file>', 'view as a type that this file declares')
    .option('--as-type <name>', "view as this type of the program's, or of --as or --as-file")
    .option('--opencl', 'read the declarations as OpenCL C')
    .addOption(new Option('--format <format>', 'export one buffer').choices(EXPORT_FORMATS).conflicts('json'))
    .option('--out <file>', 'export to this file; its extension gives the format')
    .action(showBuffers);
}

async function showBuffers(directory: string, options: Options): Promise<void> {
  const recording = await openLaunch(directory, options.world);
  const search = new CaptureSearch(recording, options);
  const viewAs = await viewAsOf(options);
  const layouts = new Map<string, Layout | null>();
  const open: Open = async ({ capture }, regroup) => {
    const { site } = capture;
    const key = viewAs?.kind === 'program' ? site.key : '';
    if (viewAs && !layouts.has(key)) layouts.set(key, await resolveViewAs(recording, site, viewAs));
    const opened = await openCapture(recording, capture, { chosen: layouts.get(key), regroup });
    if (options.block === undefined || options.block < capture.blocks.length) return opened;
    throw new UserError(
      `Buffer ${capture.id} of ${nameProcesses([capture.process])} has ${countOf(capture.blocks.length, 'block')}.`,
      'Blocks are numbered from 0, and only collectives that are divided by peer have them.',
    );
  };
  const format = options.format ?? (options.out === undefined ? undefined : formatOf(options.out, options));
  if (options.json) await deliver(jsonList(search, open, options), options.out);
  else if (format) await exportOne(search, open, format, options);
  else await list(search, open, options);
  for (const gap of recording.snapshot.gaps) say(gap);
}

async function* jsonList(search: CaptureSearch, open: Open, { elements, block }: Options): Chunks {
  let text = '[';
  let separator = '\n';
  for await (const match of search.matches()) {
    text += separator;
    separator = ',\n';
    const options = { sampled: match.sampled, block, maxElements: elements };
    for await (const chunk of captureJson(await open(match, false), options)) {
      text += chunk;
      if (text.length < 1 << 16) continue;
      yield text;
      text = '';
    }
  }
  yield `${text}\n]\n`;
}

async function list(search: CaptureSearch, open: Open, options: Options): Promise<void> {
  const { elements = LISTED_ROWS, block } = options;
  const notes = new Set<string>();
  let listed = 0;
  for await (const match of search.matches(LISTED_BUFFERS)) {
    const opened = await open(match, true);
    await printLines([...(await listingOf(opened, match.sampled, elements, block)), '']);
    if (opened.view.source === 'datatype' && opened.description.note) notes.add(opened.description.note);
    listed++;
  }
  const total = await search.total();
  if (total === 0) await printLines([await search.whyNone()]);
  else if (listed < total) {
    notes.add(
      `Showing ${formatCount(listed)} of ${countOf(total, 'buffer')}. Use --limit, --last, --rank or --call for others.`,
    );
  }
  await printLines([...notes]);
}

async function exportOne(
  search: CaptureSearch,
  open: Open,
  format: ExportFormat,
  options: Options,
): Promise<void> {
  const match = await search.only();
  if (options.elements !== undefined) {
    throw new UserError(
      'An export holds every element that was kept.',
      'Leave out --elements, or use --json.',
    );
  }
  if (format === 'npy' && options.out === undefined && process.stdout.isTTY) {
    throw new UserError('A .npy file is binary.', 'Give --out FILE.npy.');
  }
  const opened = await open(match, false);
  const part = partsOf(opened.view).find(({ block }) => block === options.block);
  if (!part && format !== 'json') {
    throw new UserError(
      'The blocks of this buffer differ in type.',
      'Choose one with --block, or export JSON.',
    );
  }
  await deliver(exportOf(opened, part, format, match.sampled), options.out);
  for (const note of [
    describeCut(opened.capture),
    describeUnmeasured(opened.capture),
    describeRemainder(opened.view),
  ])
    if (note) say(note);
}

async function deliver(chunks: Chunks, file: string | undefined): Promise<void> {
  if (file !== undefined) return writeExport(file, chunks);
  for await (const chunk of chunks) await print(chunk);
}

function formatOf(file: string, { json }: Options): ExportFormat {
  const format = json ? 'json' : EXPORT_FORMATS.find((name) => file.toLowerCase().endsWith(`.${name}`));
  if (format) return format;
  throw new UserError(`The name ${file} does not tell the format.`, 'Add --format csv, json or npy.');
}

async function viewAsOf({ as, asFile, asType, opencl }: Options): Promise<ViewAs | undefined> {
  const read = (file: string): Promise<string> =>
    readFile(file).then(
      (bytes) => new TextDecoder().decode(bytes),
      (error: unknown) => {
        throw new UserError(
          `${file} cannot be read (${messageOf(error)}).`,
          'Check the path after --as-file.',
        );
      },
    );
  const text = asFile === undefined ? as : await read(asFile);
  if (text === undefined) return asType === undefined ? undefined : { kind: 'program', name: asType };
  const dialect = opencl || asFile?.endsWith('.cl') ? 'opencl' : 'c';
  return { kind: 'text', text, dialect, name: asType ?? '' };
}
