import type { Selection } from '../../core/panels/envelope';
import type { SourceLocation } from '../../core/source';
import type { Picture } from './picture';

export type OpenClTab = 'commands' | 'memory' | 'image';

export interface OpenClSelection extends Selection {
  readonly tab?: OpenClTab;
  /** An image's id within `process`. */
  readonly image?: number;
  /** A kernel's name. */
  readonly commandName?: string;
}

export interface CommandRow {
  readonly number: number;
  /** A kernel's name, or the function of a transfer. */
  readonly commandName: string;
  readonly launch: number | null;
  readonly place: string;
  readonly location: SourceLocation | null;
  readonly arguments: string;
  readonly sizes: string;
  readonly seconds: number | null;
  readonly bytes: number | null;
}

/** Totals for one kernel or transfer function. Times and bytes cover only the commands that were timed. */
export interface CommandTotals {
  readonly commandName: string;
  readonly listed: number;
  readonly timed: number;
  readonly seconds: number;
  readonly longest: number;
  readonly bytes: number;
}

export interface CommandPage {
  readonly totals: readonly CommandTotals[];
  /** Newest first. */
  readonly rows: readonly CommandRow[];
  readonly matching: number;
  /** Launches and buffer transfers that were made, listed or not. */
  readonly made: number;
  readonly listed: number;
}

export interface MemoryUse {
  readonly rank: number;
  /** The rank, with its launch where there are several. */
  readonly label: string;
  readonly bytes: number;
  readonly peak: number;
}

export interface MemorySeries extends MemoryUse {
  readonly values: readonly number[];
}

export interface ShownImage {
  readonly title: string;
  readonly notes: readonly string[];
  readonly count: number;
  /** Null until there is a snapshot. */
  readonly snapshot: {
    readonly position: number;
    readonly occasion: string;
    /** In seconds, while the job runs. */
    readonly age: number | undefined;
    readonly picture: Picture;
  } | null;
}

export interface OpenClApi {
  ranks(): { value: number; label: string }[];
  commands(params: { process: number; commandName: string; skip: number; limit: number }): CommandPage;
  /** Only the ranks with the highest peaks are plotted. */
  memory(): { seconds: number[]; ranks: MemoryUse[]; highest: MemorySeries[] };
  /** A null position is the newest. */
  image(params: { process: number; image: number; position: number | null }): ShownImage;
}
