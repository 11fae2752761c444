import * as v from 'valibot';
import { groupBy } from '../../../core/collections';
import type { CodeAddress } from '../../../core/source';
import { isFortran } from '../../../layout/variables/declaration-text';
import { moduleKey, type Binaries } from '../binaries';
import { readLines } from '../call-text';
import { integer, natural, type Place } from '../schemas';
import { matchCalls } from './match-calls';
import { outlineOf, type Outline } from './outline';
import { sourceFormOf, statementsOf } from './statements';

const FORTRAN_CALLS = v.object({
  producer: v.string(),
  calls: v.array(
    v.object({
      file: v.string(),
      line: natural,
      symbol: v.string(),
      /** The index of the inlined call that it is part of, or -1. */
      within: integer,
      offset: v.optional(natural),
      arguments: v.optional(v.array(v.string())),
      near: v.optional(v.array(natural)),
    }),
  ),
});
const FILES_KEPT = 32;

/** What the source says about one place of a call. Null if the source is not on this machine. */
type Correction = { readonly line: number; readonly spellings: Outline['spellings'] } | null;

/** Mends the lines that gfortran gives to calls, and the case of procedures' names, from the source. */
export class FortranCallLines {
  /** For each return address of the functions read so far, innermost place first. */
  private readonly corrections = new Map<string, readonly Correction[]>();
  private readonly outlines = new Map<string, Outline | null>();

  constructor(private readonly binaries: Binaries) {}

  async correct(address: CodeAddress, places: readonly Place[]): Promise<readonly Place[]> {
    if (!places.some(({ file }) => isFortran(file))) return places;
    const key = `${moduleKey(address)} ${address.offset}`;
    if (!this.corrections.has(key)) await this.readFunction(address);
    return places.map((place, index) => {
      const found = this.corrections.get(key)?.at(index - places.length);
      if (!found || !place.file) return place;
      return { ...place, line: found.line, function: found.spellings.get(place.function) ?? place.function };
    });
  }

  private async readFunction(address: CodeAddress): Promise<void> {
    const answer = await this.binaries.query(address, FORTRAN_CALLS, (reader) =>
      reader.fortranCalls(address.offset),
    );
    if (!answer) return;
    const { producer, calls } = answer;
    const found = new Map<(typeof calls)[number], Correction>();
    for (const body of groupBy(calls, ({ within, file }) => `${within} ${file}`).values()) {
      const outline = await this.outlineOf(body[0].file, producer);
      if (!outline) continue;
      const lines = matchCalls(outline, body);
      for (const [index, call] of body.entries())
        found.set(call, { line: lines[index] ?? call.line, spellings: outline.spellings });
    }
    const chains: Correction[][] = [];
    for (const call of calls) {
      const chain = [found.get(call) ?? null, ...(chains[call.within] ?? [])];
      chains.push(chain);
      if (call.offset !== undefined) this.corrections.set(`${moduleKey(address)} ${call.offset}`, chain);
    }
  }

  private async outlineOf(file: string, producer: string): Promise<Outline | null> {
    if (!this.outlines.has(file)) {
      const lines = isFortran(file) ? await readLines(file) : undefined;
      for (const old of [...this.outlines.keys()].slice(0, -FILES_KEPT)) this.outlines.delete(old);
      this.outlines.set(file, lines ? outlineOf(statementsOf(lines, sourceFormOf(file, producer))) : null);
    }
    return this.outlines.get(file) ?? null;
  }
}
