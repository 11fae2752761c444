import { groupBy } from '../collections';
import type { Finding } from '../finding';
import type { JobSnapshot, Process } from '../job';
import { recordingOfLaunch } from '../launch-recording';
import { aboutLaunches, type Launch, launchesOf } from '../launches';
import { Pacer } from '../pacer';
import type { Check, Checks } from './check';
import type { Omission } from './omission';

interface Run {
  readonly check: ReturnType<Check>;
  readonly launch: Launch;
}

/** Gives each launch its own run of each check, so that no finding rests on the ranks of two. */
export function perLaunch(checks: Checks): Checks {
  return Object.fromEntries(
    Object.entries(checks).map(([subject, check]) => [subject, forEachLaunch(check)]),
  );
}

function forEachLaunch(check: Check): Check {
  return (recording) => {
    const runs = new Map<number, Run>();
    return async ({ signal, onProgress, mayWait } = {}) => {
      const launches = launchesOf(recording.snapshot.processes);
      const findings: Finding[] = [];
      const unchecked: { sentence: string; member: Process }[] = [];
      const omissions: Omission[] = [];
      const pacer = new Pacer();
      for (const [world, launch] of launches) {
        if (signal?.aborted) break;
        const [member] = launch;
        const known = runs.get(world);
        // While the job starts its launches, their numbers and members may change.
        const run =
          known && isPartOf(known.launch, launch) ? known.check : check(recordingOfLaunch(recording, member));
        runs.set(world, { check: run, launch });
        const result = await run({
          signal,
          mayWait,
          onProgress: (part) => onProgress?.((world + part) / launches.size),
        });
        for (const finding of result.findings) findings.push(inLaunchOf(member, finding));
        for (const sentence of result.unchecked) unchecked.push({ sentence, member });
        for (const omission of result.omissions ?? []) omissions.push(omission);
        if (pacer.due) await pacer.rest();
      }
      return {
        findings,
        omissions,
        unchecked: [...groupBy(unchecked, ({ sentence }) => sentence)].map(([sentence, alike]) =>
          aboutLaunches(
            alike.map(({ member }) => member),
            sentence,
          ),
        ),
      };
    };
  };
}

function isPartOf(before: Launch, now: Launch): boolean {
  const ranks = new Map(now.map(({ id, rank }) => [id, rank]));
  return before.every(({ id, rank }) => ranks.get(id) === rank);
}

export function inLaunchOf(member: Process | undefined, finding: Finding): Finding {
  return member?.oneOfSeveral ? { ...finding, worlds: [member.world] } : finding;
}

/** Begins each message with its launch. Only findings that agree in every word and place become one. */
export function withLaunchesNamed(findings: readonly Finding[], { processes }: JobSnapshot): Finding[] {
  const alike = groupBy(findings, (finding) =>
    finding.worlds ? JSON.stringify({ ...finding, worlds: undefined, call: undefined }) : finding,
  );
  return [...alike.values()].map((same) => {
    const [first] = same;
    if (!first.worlds) return first;
    const worlds = [...new Set(same.flatMap((finding) => finding.worlds ?? []))];
    const members = worlds.flatMap((world) => launchesOf(processes).get(world)?.[0] ?? []);
    const named = (one: Finding): Finding => ({
      ...one,
      worlds,
      message: aboutLaunches(members, one.message),
    });
    return { ...named(first), ...(first.parts && { parts: first.parts.map(named) }) };
  });
}
