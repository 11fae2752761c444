import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Locator, Page } from 'playwright-core';
import { compile, type Figure, median, run } from '../measure';

/** The extension host's last second. */
export interface Sample {
  readonly time: number;
  readonly rss: number;
  readonly heapUsed: number;
  /** Resident memory less the room that V8 has set aside for its heap, which swings by tens of MiB. */
  readonly outsideHeap: number;
  readonly cpuMs: number;
  readonly stallMs: number;
  /** The garbage collector's longest pause. */
  readonly collectionMs: number;
  readonly waitedForCoreMs: number;
}

export interface Followed {
  readonly samples: readonly Sample[];
  /** Each broadcast time that the Buffer panel showed, and when it was drawn; in the clock of busy.c. */
  readonly shown: readonly (readonly [made: number, drawn: number])[];
  readonly mostDiskMiB: number;
}

/** What is used here of test/editor/support/editor.ts, which is not typed. */
interface EditorSupport {
  openEditor(extensions: string[]): Promise<{
    readonly page: Page;
    readonly workspace: string;
    configure(settings: object): void;
    startJob(attributes: object): Promise<string>;
    stopJob(): Promise<void>;
    command(title: string): Promise<void>;
    view(title: string): Promise<Locator>;
    panel(name: string): Promise<Frame>;
  }>;
  closeEditor(): Promise<void>;
}

/** Leaves the editor and the browser some of a small machine. */
const PAUSE_MICROSECONDS = 300;
const LONGEST_STALL_MS = 50;
const SET_UP_SECONDS = 300;
const DISK_LOOK_MS = 2000;
const WATCH_CELL = `{
  window.shown = [];
  new MutationObserver(() => {
    const made = Number(document.querySelector('.grid .cursor td')?.textContent);
    if (!(made > 0) || made === window.made) return;
    window.made = made;
    requestAnimationFrame(() => window.shown.push([made, Date.now() % 1e9]));
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}`;

/** Runs bench/programs/busy.c in a real VS Code, with the side bar open and the Buffer panel following it. */
export async function followInEditor(scratch: string, seconds: number, budgetMiB: number): Promise<Followed> {
  const program = await compile('mpicc.openmpi', 'busy', scratch);
  const support = createRequire(__filename)('../../test/editor/support/editor') as EditorSupport;
  try {
    const editor = await support.openEditor([path.join(__dirname, 'monitor')]);
    const home = path.join(editor.workspace, '..', '..');
    editor.configure({ 'rankscope.diskBudgetMiB': budgetMiB });
    await editor.view('Jobs');
    const launcher = ['mpirun.openmpi', '--oversubscribe', '--mca', 'mpi_yield_when_idle', '1', '-n', '2'];
    await editor.startJob({
      command: [...launcher, program, `${seconds + SET_UP_SECONDS}`, `${PAUSE_MICROSECONDS}`],
    });
    await editor.command('RankScope: Show Buffers');
    await editor.page.mouse.move(0, 0);
    const panel = await editor.panel('buffers');
    await panel.getByRole('combobox', { name: 'Call', exact: true }).click();
    await panel.getByRole('option', { name: /^MPI_Bcast/ }).click();
    await panel.getByText('1 × MPI_INT').first().waitFor();
    await panel.evaluate(WATCH_CELL);

    const began = Date.now();
    let mostDiskMiB = 0;
    while (Date.now() < began + 1000 * seconds) {
      await sleep(DISK_LOOK_MS);
      // It fails when a file is evicted under it.
      const kib = await run(
        ['du', '-sk', path.join(home, 'data', 'User', 'workspaceStorage')],
        scratch,
      ).catch(() => '0');
      mostDiskMiB = Math.max(mostDiskMiB, parseInt(kib) / 1024);
    }
    const lines = (await readFile(path.join(home, 'projects', 'monitor.jsonl'), 'utf8')).trim().split('\n');
    const shown = await panel.evaluate<Followed['shown']>('window.shown');
    await editor.stopJob();
    const samples = lines.map((line) => JSON.parse(line) as Sample).filter(({ time }) => time > began + 1000);
    return { samples, shown, mostDiskMiB };
  } finally {
    await support.closeEditor();
  }
}

/** The job calls in every millisecond, and a call has reached the panel once it or a later one is drawn. */
export function latencyFigure({ shown }: Followed): Figure {
  const waits = Float64Array.from(
    shown.slice(1).flatMap(([made, drawn], index) => {
      const before = shown[index]?.[0] ?? made;
      return Array.from({ length: Math.max(0, made - before) }, (_, age) => drawn - made + age);
    }),
  ).sort();
  const [middle = NaN, high = NaN] = [0.5, 0.95].map((share) => waits[Math.floor(share * waits.length)]);
  return {
    what: 'From a call to the Buffer panel',
    value: `${high} ms at the 95th percentile; median ${middle} ms`,
    target: { text: 'under 250 ms', met: high < 250 },
  };
}

export function hostFigures({ samples }: Followed): Figure[] {
  const stall = Math.max(...samples.map(({ stallMs }) => stallMs));
  const stalled = samples.filter(({ stallMs }) => stallMs > LONGEST_STALL_MS);
  const typical = (field: keyof Sample): string => median(stalled.map((sample) => sample[field])).toFixed(0);
  const span = (field: 'time' | 'cpuMs'): number =>
    (samples.at(-1)?.[field] ?? NaN) - (samples[0]?.[field] ?? NaN);
  return [
    {
      what: 'Longest stall of the extension host',
      value: `${stall.toFixed(0)} ms`,
      target: {
        text: `at most ${LONGEST_STALL_MS} ms`,
        met: samples.length > 0 && stall <= LONGEST_STALL_MS,
      },
    },
    ...(stalled.length > 0
      ? [
          {
            what: `Medians of the ${stalled.length} seconds in ${samples.length} with a longer one`,
            value: `stall ${typical('stallMs')} ms, longest garbage collection ${typical('collectionMs')} ms, waiting for a core ${typical('waitedForCoreMs')} ms`,
          },
        ]
      : []),
    { what: 'Its processor time', value: `${((100 * span('cpuMs')) / span('time')).toFixed(1)}% of a core` },
  ];
}
