import type { Pacer } from '../../../core/pacer';
import type { Job } from '../../../shell/job';
import type { Handlers, RequestContext } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import { openSource } from '../../../shell/source';
import { detailsAt, spanAt } from '../details';
import { buildMatrix } from '../matrix';
import { drawPicture } from '../picture';
import type { TimelineApi } from '../protocol';
import { Timeline } from '../timeline';
import { reportWaiting } from '../waiting-report';
import type { Work } from '../walk';
import { askAndExport } from './export';

const MATRIX_SIDE = 64;
const NAMED_RANKS = 3;

export function timelineHandlers(shell: Shell, job: Job): Handlers<TimelineApi> {
  let latest = new Timeline(job.recording);
  const read = <Result>(
    context: RequestContext,
    query: (timeline: Timeline, pacer: Pacer) => Result | Promise<Result>,
  ): Promise<Result> => {
    const timeline = (latest = latest.isRenumbered ? new Timeline(job.recording) : latest);
    return timeline.read(workOf(context), (pacer) => query(timeline, pacer));
  };
  return {
    picture: (request, context) => read(context, (timeline, pacer) => drawPicture(timeline, request, pacer)),
    span: (request, context) => read(context, (timeline) => spanAt(timeline, request)),
    details: (request, context) => read(context, (timeline, pacer) => detailsAt(timeline, request, pacer)),
    matrix: (request, { signal }) => buildMatrix(job.recording.snapshot, request, MATRIX_SIDE, signal),
    waiting: ({ limit }, context) =>
      read(context, async (timeline, pacer) => {
        const { sites, notes } = await reportWaiting(timeline.snapshot, timeline.tracker, pacer);
        const listed = sites
          .slice(0, limit)
          .map((site) => ({ ...site, waitedFor: site.waitedFor.slice(0, NAMED_RANKS) }));
        return { sites: listed, total: sites.length, notes };
      }),
    revealSource: (location) =>
      shell.attempt(() => openSource(location, { job, preserveFocus: true })).then(() => null),
    export: () => shell.attempt(() => askAndExport(job)).then(() => null),
  };
}

function workOf({ signal, report }: RequestContext): Work {
  return { signal, report: (fraction) => report({ message: 'Reading the calls…', fraction }) };
}
