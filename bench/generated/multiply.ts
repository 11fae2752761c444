import { closeSync, copyFileSync, existsSync, ftruncateSync, mkdirSync, openSync } from 'node:fs';
import { readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import { readManifest, writeManifest } from '../../extension/recording/manifest';
import { SeedFacts } from './facts';
import { Placement, SEED_RANKS } from './placement';
import { moveChannels, moveHistory, moveRequests, moveThread } from './records';

const STATE = { headerBytes: 4096, pid: 12, startNanoseconds: 24 };
const STAGE_BYTES = 128 * 1024;
const FACTS = { file: 'facts-0', positions: 88, stage: 36_864 };
const HISTORY = { file: 'history-0', positions: 104, stage: FACTS.stage + STAGE_BYTES };
const FIRST_PID = 100_000;

type JournalKind = typeof FACTS;

/** A real process of bench/programs/ring.c. */
class Seed {
  readonly facts: SeedFacts;
  private readonly history: Buffer;
  private readonly files: ReadonlyMap<string, Buffer>;

  constructor(folder: string) {
    this.files = new Map(readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name))]));
    this.facts = new SeedFacts(this.journal(FACTS));
    this.history = this.journal(HISTORY);
  }

  copyTo(processes: string, place: Placement): void {
    const pid = FIRST_PID + place.rank;
    const folder = path.join(processes, `${pid}-generated`);
    mkdirSync(folder);
    const isRooted = (site: number): boolean => this.facts.rootedSites.has(site);
    for (const [name, bytes] of this.files) {
      const file = path.join(folder, name);
      if (name.startsWith('thread-')) writeFileSync(file, moveThread(bytes, place, isRooted));
      if (name.startsWith('channels-')) writeFileSync(file, moveChannels(bytes, place));
      if (name === 'requests') writeFileSync(file, moveRequests(bytes, place));
    }

    const header = Buffer.from(this.state.subarray(0, STATE.headerBytes));
    header.writeInt32LE(pid, STATE.pid);
    // Real ranks never start in the same nanosecond.
    const started = header.readBigInt64LE(STATE.startNanoseconds) + BigInt((place.rank * 7919) % 20_000);
    header.writeBigInt64LE(started, STATE.startNanoseconds);
    const state = openSync(path.join(folder, 'state'), 'w');
    const writeJournal = ({ file, positions, stage }: JournalKind, bytes: Buffer): void => {
      const flushed = bytes.length - (bytes.length % STAGE_BYTES);
      if (flushed > 0) writeFileSync(path.join(folder, file), bytes.subarray(0, flushed));
      writeSync(state, bytes, flushed, bytes.length - flushed, stage);
      header.writeBigUInt64LE(BigInt(flushed), positions);
      header.writeBigUInt64LE(BigInt(bytes.length), positions + 8);
    };
    writeJournal(FACTS, this.facts.toldBy(place));
    writeJournal(HISTORY, moveHistory(this.history, place));
    writeSync(state, header, 0, header.length, 0);
    ftruncateSync(state, this.state.length);
    closeSync(state);
  }

  private get state(): Buffer {
    return this.files.get('state') ?? Buffer.alloc(0);
  }

  private journal({ file, positions, stage }: JournalKind): Buffer {
    const flushed = Number(this.state.readBigUInt64LE(positions));
    const written = Number(this.state.readBigUInt64LE(positions + 8));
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
  const [from, to] = [path.join(real, 'processes'), path.join(directory, 'processes')];
  const seeds = readdirSync(from)
    .map((name) => new Seed(path.join(from, name)))
    .sort((a, b) => a.facts.rank - b.facts.rank);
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
