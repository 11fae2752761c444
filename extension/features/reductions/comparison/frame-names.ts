import type { CallSite } from '../../../core/call-site';
import { callOf } from '../../../core/calls';
import { remember } from '../../../core/collections';
import type { JobSnapshot } from '../../../core/job';
import type { StackFrame } from '../../../core/source';
import { baseName, shortName } from '../../../core/wording';
import { alignLines, type Line } from './align-lines';

/** Names the frames of two runs, so that the same call in the source has the same name in both. */
export interface FrameNames {
  readonly a: (frame: StackFrame) => string;
  readonly b: (frame: StackFrame) => string;
  /** The runs have different builds of some code, or different scripts. */
  readonly rebuilt: boolean;
}

export function nameFrames(jobA: JobSnapshot, jobB: JobSnapshot): FrameNames {
  const [a, b] = [new Code(jobA), new Code(jobB)];
  const [functionsA, functionsB] = [a.functionsBeside(b), b.functionsBeside(a)];
  const moved = new Map<string, Map<number, number>>();
  for (const [name, { lines, changed }] of functionsA) {
    const other = functionsB.get(name);
    if (other && (changed || other.changed))
      moved.set(name, alignLines([...lines.values()], [...other.lines.values()]));
  }
  return {
    a(frame) {
      const [name, line] = [a.functionOf(frame, b), lineOf(frame)];
      const lines = moved.get(name);
      return `${name}:${lines ? (lines.get(line) ?? `${line} of A`) : line}`;
    },
    b: (frame) => `${b.functionOf(frame, a)}:${lineOf(frame)}`,
    rebuilt: [functionsA, functionsB].every((each) => [...each.values()].some(({ changed }) => changed)),
  };
}

/** Without the suffix of a clone that the compiler made. */
export function functionName({ caller }: StackFrame): string {
  return shortName(caller ?? '').replace(/( \[clone )?\.(constprop|isra|part|cold|lto_priv|llvm)\b.*/, '');
}

interface CallingLine extends Line {
  readonly calls: Set<string>;
  readonly callees: Set<string>;
  bytes: number;
}

/** The code that one run's calls came through. */
class Code {
  private readonly paths = new Map<string, { site: CallSite; bytes: number }>();
  private readonly callsByFile = new Map<string, Set<string>>();
  private readonly versions = new Set<string>();
  private readonly names = new Map<StackFrame, string>();

  constructor({ processes }: JobSnapshot) {
    for (const { site, bytesSent } of processes.flatMap(({ sites }) => sites))
      remember(this.paths, site.key, () => ({ site, bytes: 0 })).bytes += bytesSent;
    for (const { site } of this.paths.values()) {
      for (const frame of site.stack) {
        remember(this.callsByFile, fileOf(frame), () => new Set<string>()).add(callOf(site).standardName);
        this.versions.add(versionOf(frame));
      }
    }
  }

  /** A file that the other run lacks may have been renamed, so it goes by the MPI functions that it calls. */
  functionOf(frame: StackFrame, other: Code): string {
    return remember(this.names, frame, () => {
      const file = fileOf(frame);
      const name = other.callsByFile.has(file) ? file : [...(this.callsByFile.get(file) ?? [])].sort().join();
      return `${frame.location ? 'line' : 'offset'} ${name} ${functionName(frame)}`;
    });
  }

  functionsBeside(other: Code): Map<string, { lines: Map<number, CallingLine>; changed: boolean }> {
    const functions = new Map<string, { lines: Map<number, CallingLine>; changed: boolean }>();
    for (const { site, bytes } of this.paths.values()) {
      let callee = '';
      for (const frame of site.stack) {
        const own = remember(functions, this.functionOf(frame, other), () => ({
          lines: new Map<number, CallingLine>(),
          changed: false,
        }));
        own.changed ||= !other.versions.has(versionOf(frame));
        const number = lineOf(frame);
        const line = remember(own.lines, number, () => ({
          number,
          calls: new Set<string>(),
          callees: new Set<string>(),
          bytes: 0,
        }));
        line.calls.add(callOf(site).standardName);
        line.callees.add(callee);
        line.bytes += bytes;
        callee = functionName(frame);
      }
    }
    return functions;
  }
}

function fileOf({ location, address }: StackFrame): string {
  return baseName(location?.file ?? address?.module ?? '');
}

/** Without debug information, the offset stands for the line. */
function lineOf({ location, address }: StackFrame): number {
  return location?.line ?? address?.offset ?? 0;
}

/** A script has no build id, so only its lines can show that it was edited. */
function versionOf(frame: StackFrame): string {
  const { address } = frame;
  return address
    ? address.buildId || address.module
    : `${fileOf(frame)} ${functionName(frame)} ${lineOf(frame)}`;
}
