import { closeSync, copyFileSync, existsSync, ftruncateSync, mkdirSync, openSync } from 'node:fs';
import { readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import {
  CHANNELS_PREFIX,
  METADATA_PREFIX,
  HISTORY_PREFIX,
  IN_JOURNAL_STATE,
  IN_PROCESS_HEADER,
  IN_STATE_FILE,
  PROCESSES_FOLDER,
  REQUESTS_FILE,
  SIZE_OF_PROCESS_HEADER,
  STAGE_BYTES,
  STATE_FILE,
  THREAD_PREFIX,
} from '../../extension/generated/format';
import { readManifest, writeManifest } from '../../extension/recording/manifest';
import { SeedMetadata } from './metadata';
import { Placement, SEED_RANKS } from './placement';
import { moveChannels, moveHistory, moveRequests, moveThread } from './records';

const METADATA = {
  file: `${METADATA_PREFIX}0`,
  positions: IN_PROCESS_HEADER.metadata,
  stage: IN_STATE_FILE.metadataStage,
};
const HISTORY = {
  file: `${HISTORY_PREFIX}0`,
  positions: IN_PROCESS_HEADER.history,
  stage: IN_STATE_FILE.historyStage,
};
const FIRST_PID = 100_000;

type JournalKind = typeof METADATA;

/** A real process of bench/programs/ring.c. */
class Seed {
  readonly metadata: SeedMetadata;
  private readonly history: Buffer;
  private readonly files: ReadonlyMap<string, Buffer>;

  constructor(folder: string) {
    this.files = new Map(readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name))]));
    this.metadata = new SeedMetadata(this.journal(METADATA));
    this.history = this.journal(HISTORY);
  }

  copyTo(processes: string, place: Placement): void {
    const pid = FIRST_PID + place.rank;
    const folder = path.join(processes, `${pid}-generated`);
    mkdirSync(folder);
    const isRooted = (site: number): boolean => this.metadata.rootedSites.has(site);
    for (const [name, bytes] of this.files) {
      const file = path.join(folder, name);
      if (name.startsWith(THREAD_PREFIX)) writeFileSync(file, moveThread(bytes, place, isRooted));
      if (name.startsWith(CHANNELS_PREFIX)) writeFileSync(file, moveChannels(bytes, place));
      if (name === REQUESTS_FILE) writeFileSync(file, moveRequests(bytes, place));
    }

    const header = Buffer.from(this.state.subarray(0, SIZE_OF_PROCESS_HEADER));
    header.writeInt32LE(pid, IN_PROCESS_HEADER.pid);
    // The note that a stopped rank leaves is not copied.
    header.writeUInt32LE(0, IN_PROCESS_HEADER.crashSize);
    // Real ranks never start in the same nanosecond.
    const started =
      header.readBigInt64LE(IN_PROCESS_HEADER.startUnixNanoseconds) + BigInt((place.rank * 7919) % 20_000);
    header.writeBigInt64LE(started, IN_PROCESS_HEADER.startUnixNanoseconds);
    const state = openSync(path.join(folder, STATE_FILE), 'w');
    const writeJournal = ({ file, positions, stage }: JournalKind, bytes: Buffer): void => {
      const flushed = bytes.length - (bytes.length % STAGE_BYTES);
      if (flushed > 0) writeFileSync(path.join(folder, file), bytes.subarray(0, flushed));
      writeSync(state, bytes, flushed, bytes.length - flushed, stage);
      header.writeBigUInt64LE(BigInt(flushed), positions + IN_JOURNAL_STATE.flushed);
      header.writeBigUInt64LE(BigInt(bytes.length), positions + IN_JOURNAL_STATE.written);
    };
    writeJournal(METADATA, this.metadata.forRank(place));
    writeJournal(HISTORY, moveHistory(this.history, place));
    writeSync(state, header, 0, header.length, 0);
    ftruncateSync(state, this.state.length);
    closeSync(state);
  }

  private get state(): Buffer {
    return this.files.get(STATE_FILE) ?? Buffer.alloc(0);
  }

  private journal({ file, positions, stage }: JournalKind): Buffer {
    const flushed = Number(this.state.readBigUInt64LE(positions + IN_JOURNAL_STATE.flushed));
    const written = Number(this.state.readBigUInt64LE(positions + IN_JOURNAL_STATE.written));
    const inFile = this.files.get(file) ?? Buffer.alloc(0);
    if (inFile.length < flushed) throw new Error('The recording to multiply has several segments.');
    return Buffer.concat([
      inFile.subarray(0, flushed),
      this.state.subarray(stage, stage + written - flushed),
    ]);
  }
}

/** Makes a recording of `size` ranks, marked as generated, from a real one of bench/programs/ring.c. */
export async function multiply(real: string, directory: string, size: number): Promise<void> {
  if (!Number.isInteger(size) || size < SEED_RANKS) throw new Error(`Ask for ${SEED_RANKS} ranks or more.`);
  const [from, to] = [path.join(real, PROCESSES_FOLDER), path.join(directory, PROCESSES_FOLDER)];
  const seeds = readdirSync(from)
    .map((name) => new Seed(path.join(from, name)))
    .sort((a, b) => a.metadata.rank - b.metadata.rank);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  mkdirSync(to);
  for (let rank = 0; rank < size; rank++) {
    const place = new Placement(rank, size);
    seeds[place.seed]?.copyTo(to, place);
  }
  for (const file of ['symbols.json', 'types.json']) {
    if (existsSync(path.join(real, file))) copyFileSync(path.join(real, file), path.join(directory, file));
  }
  const job = await readManifest(real);
  await writeManifest(directory, { ...job, name: 'ring (generated)', generatedFrom: SEED_RANKS });
}
