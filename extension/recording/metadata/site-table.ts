import { createHash } from 'node:crypto';
import type { CallSite } from '../../core/call-site';
import { remember } from '../../core/collections';
import { lineKeyOf } from '../../core/sites';
import type { RawFrame, StackFrame } from '../../core/source';
import { frameKey } from '../../core/stack';
import { PYTHONS_EXIT } from '../../core/wording';
import { isLibraryModule } from '../debug-info/library-code';
import { isInstalled } from '../debug-info/own-code';
import { isAtPythonsExit, methodOf } from '../debug-info/python-method';
import { isNative, symbolOfStack, type SymbolStore } from '../symbols';
import type { CoreRecord, MetadataOf } from './schemas';

/** Well above the probe's limit. It bounds the work on a damaged recording. */
const MAX_FRAMES = 2048;

type SiteRecord = MetadataOf<'site'>;

/** The call sites of a recording. The id of a frame or module is a hash, and means the same in every process. */
export class SiteTable {
  private readonly modules = new Map<number, MetadataOf<'module'>>();
  private readonly frames = new Map<number, { readonly frame: RawFrame; readonly caller: number }>();
  private readonly sites = new Map<SiteRecord | string, CallSite>();

  constructor(private readonly symbols: SymbolStore) {}

  /** Takes in the frames among these records, and looks up their sites in the debug information. */
  async read(records: readonly CoreRecord[]): Promise<void> {
    const sites: SiteRecord[] = [];
    for (const record of records) {
      if (record.fact === 'module') {
        this.modules.set(record.id, record);
        this.symbols.addModule(record);
      }
      if (record.fact === 'frame' || record.fact === 'frame.python') this.addFrame(record);
      if (record.fact === 'site' && !this.sites.has(identityOf(record))) sites.push(record);
    }
    const [stacks, calls] = [sites.map((site) => this.chainOf(site)), sites.map(({ call }) => call)];
    if (sites.length > 0) await this.symbols.resolve(stacks, calls);
  }

  siteOf(record: SiteRecord): CallSite {
    return remember(this.sites, identityOf(record), () => {
      const { call, cut } = record;
      const chain = this.chainOf(record);
      const stack = this.symbols.stackOf(chain, call);
      const method = methodOf(stack);
      const frames = chain.filter(isNative);
      const site = {
        call,
        frames,
        stack,
        ...symbolOfStack(stack),
        ...(isAtPythonsExit(stack) && { location: null, caller: PYTHONS_EXIT }),
        ...(cut && { cut }),
        ...(method && { method }),
        ...(isInstalled(frames[0]?.module ?? '') && { installed: true as const }),
      };
      return { ...site, key: keyOf(site) };
    });
  }

  /** False if a frame of the site's path is missing. */
  isWhole({ path = 0 }: SiteRecord): boolean {
    return path === 0 || this.frames.has(path);
  }

  private addFrame(record: MetadataOf<'frame' | 'frame.python'>): void {
    const { id, caller } = record;
    if (this.frames.has(id) || (caller !== 0 && !this.frames.has(caller))) return;
    if (record.fact === 'frame.python') {
      this.frames.set(id, {
        frame: { file: record.file, line: record.line, function: record.function },
        caller,
      });
      return;
    }
    const found = this.modules.get(record.module);
    if (found)
      this.frames.set(id, {
        frame: { module: found.module, buildId: found.buildId, offset: record.offset },
        caller,
      });
  }

  private chainOf({ frames, path = 0 }: SiteRecord): readonly RawFrame[] {
    const chain: RawFrame[] = [];
    for (
      let link = this.frames.get(path);
      link && chain.length < MAX_FRAMES;
      link = this.frames.get(link.caller)
    )
      chain.push(link.frame);
    return chain.length > 0 ? chain : frames;
  }
}

/** Ranks may number one path differently. */
function identityOf(record: SiteRecord): SiteRecord | string {
  return record.path === undefined ? record : `${record.call} ${record.path}`;
}

/** Copies of a call that the compiler made by inlining or unrolling share a key, since they share their lines. */
function keyOf(site: Omit<CallSite, 'key'>): string {
  // MPI and the run-times have several ways to reach one callback.
  const counts = ({ address }: StackFrame): boolean => !address || !isLibraryModule(address.module);
  const chain = site.stack.filter(counts).map(frameKey);
  if (chain.length <= 1 && site.cut !== 'paths') return lineKeyOf(site);
  return `${lineKeyOf(site)}#${createHash('sha256').update(chain.join('\n')).digest('base64url').slice(0, 12)}`;
}
