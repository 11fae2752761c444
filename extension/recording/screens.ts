import type { Datatype } from '../core/datatype';
import type { Process } from '../core/job';
import { Pacer } from '../core/pacer';
import type {
  CellRange,
  EventDigest,
  FoldType,
  ReductionRequest,
  Screen,
  ScreenedReductions,
  Screens,
} from '../core/screens';
import type { NativeReader, RawEventPage } from './addon';
import { readEvents } from './events';
import { loadAddon } from './installation';
import type { ProcessMetadata } from './metadata/process-metadata';
import { ScreenTables } from './screen-tables';

/** Resolves with the share that is done, or at last with the result. */
type Step<Result> = () => Promise<number | Result>;

/** Sites, datatypes and operators are numbered as in the tables. */
interface Addon extends Pick<Screens, 'doubtedCells'> {
  screenEvents(
    reader: NativeReader,
    tables: object,
  ): Step<readonly (RawEventPage & { sites: Uint32Array })[] | null>;
  screenReductions(
    reader: NativeReader,
    tables: object,
    request: {
      firstArrival: number;
      lastArrival: number;
      doubtedSites: Uint32Array;
      folds: readonly { datatype: number; operator: number; type: FoldType }[];
    },
  ): Step<Omit<ScreenedReductions, 'doubtedSites'> & { doubtedSites: Uint32Array }>;
}

let loaded: Addon | undefined;
const addon = (): Addon => (loaded ??= loadAddon('rankscope') as Addon);

export function doubtedCells(type: FoldType, range: CellRange): Uint8Array {
  return addon().doubtedCells(type, range);
}

export class AddonScreens implements Screens {
  readonly doubtedCells = doubtedCells;

  constructor(
    private readonly reader: NativeReader,
    private readonly metadataOf: (process: Process) => ProcessMetadata,
    private readonly exclusively: <T>(event: () => Promise<T>) => Promise<T>,
  ) {}

  async *events(
    processes: readonly Process[],
    signatureOf: (datatype: Datatype) => unknown,
  ): Screen<EventDigest[] | null> {
    // The addon does not know that a message may pass between arrays of different orders.
    if (processes.some((process) => this.metadataOf(process).arrays.hasFortranOrder)) return null;
    const tables = await this.tablesOf(processes, signatureOf);
    const pages = yield* this.run(addon().screenEvents(this.reader, tables.forAddon()));
    return (
      pages &&
      processes.flatMap((process, index) => {
        const page = pages[index];
        if (!page) return [];
        const sites = [...page.sites].flatMap((site) => tables.sites.items[site] ?? []);
        return { ...readEvents(page, this.metadataOf(process)), process, sites };
      })
    );
  }

  async *reductions(
    processes: readonly Process[],
    { arrivals, doubtedSites, foldOf }: ReductionRequest,
  ): Screen<ScreenedReductions> {
    const tables = await this.tablesOf(processes, (type) => (type.kind === 'named' ? type.name : null));
    const folds = tables.datatypes.items.flatMap((named, datatype) =>
      tables.operators.items.flatMap((predefined, operator) => {
        const type =
          named.kind === 'named' && predefined.kind === 'predefined' && foldOf(predefined.name, named);
        return type ? { datatype, operator, type } : [];
      }),
    );
    const keys = tables.sites.items.map(({ key }) => key);
    const doubted = new Set(doubtedSites);
    const result = yield* this.run(
      addon().screenReductions(this.reader, tables.forAddon(), {
        firstArrival: arrivals.from,
        lastArrival: arrivals.to,
        doubtedSites: Uint32Array.from(keys.keys()).filter((site) => doubted.has(keys[site] ?? '')),
        folds,
      }),
    );
    return { ...result, doubtedSites: [...result.doubtedSites].flatMap((site) => keys[site] ?? []) };
  }

  private async tablesOf(
    processes: readonly Process[],
    signatureOf: (datatype: Datatype) => unknown,
  ): Promise<ScreenTables> {
    const tables = new ScreenTables(signatureOf);
    const pacer = new Pacer();
    for (const process of processes) {
      tables.add(process, this.metadataOf(process));
      if (pacer.due) await pacer.rest();
    }
    return tables;
  }

  private async *run<Result>(step: Step<Result>): Screen<Result> {
    for (;;) {
      const next = await this.exclusively(step);
      if (typeof next !== 'number') return next;
      yield next;
    }
  }
}
