import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { countOf, formatCount } from '../../extension/core/wording';
import { KINDS, type Kind } from '../../extension/features/timeline/kinds';
import {
  formatRange,
  parseRange,
  type Picture,
  type PictureRequest,
  type Scope,
  type SpanDetails,
} from '../../extension/features/timeline/views';
import type { Query } from '../shared/client';
import { useJob } from '../shared/panel';
import { Toolbar } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { SubmitField } from '../shared/submit-field';
import { Checkbox, type Choice, Dropdown, IconButton } from '../shared/toolkit';
import { request, useRequest } from './api';
import { Chart, type ChartProps, type ClickAction, ZOOM_STEP } from './chart';
import { Details, Swatch } from './details';
import { Notes } from './notes';
import { lengthOf, within, zoomed } from './zoom';

export interface View {
  readonly scope: Scope;
  /** The earlier scopes that "Back to More Ranks" returns to, widest first. */
  readonly wider: readonly Scope[];
  readonly time: PictureRequest['time'];
  readonly showsArrows: boolean;
  readonly click: ClickAction;
}

export const FIRST_VIEW: View = {
  scope: { ranks: null, part: null },
  wider: [],
  time: null,
  showsArrows: true,
  click: 'source',
};

const FOLLOWED_SECONDS = 5;
const FIRST_WIDTH = 1000;
const CLICKS: readonly Choice<ClickAction>[] = [
  { value: 'source', label: 'Source' },
  { value: 'buffer', label: 'Buffer' },
  { value: 'nothing', label: 'Nothing' },
];
const KIND_NAMES: Record<Kind, string> = {
  send: 'Send',
  receive: 'Receive',
  wait: 'Wait',
  collective: 'Collective',
  other: 'Other MPI',
  opencl: 'OpenCL call',
  kernel: 'Kernel',
  transfer: 'Transfer',
};

export function CallsTab({ view, change }: { view: View; change: (change: Partial<View>) => void }): VNode {
  const { scope, wider, time, showsArrows, click } = view;
  const running = useJob().phase === 'running';
  const [width, setWidth] = useState(FIRST_WIDTH);
  const [selected, setSelected] = useState<SpanDetails | null>(null);
  const [badRanks, setBadRanks] = useState<string | null>(null);
  const query = usePicture({ scope, time, width });
  const picture = query.data;
  const interval = typeof time === 'object' && time ? time : picture;

  const setScope = (next: Scope, above: readonly Scope[]): void => {
    setSelected(null);
    change({ scope: next, wider: above });
  };
  const navigation: ChartProps['navigation'] = {
    show: (next) => change({ time: next && picture ? within(next, picture.extent) : null }),
    zoom(factor, pivot) {
      if (!interval) return;
      if (typeof time === 'number' && pivot === undefined)
        change({ time: lengthOf(zoomed(interval, factor, 0)) });
      else this.show(zoomed(interval, factor, pivot ?? (interval.from + interval.to) / 2));
    },
    narrow: (part) => setScope({ ...scope, part }, [...wider, scope]),
    widen() {
      const last = wider.at(-1);
      if (last) setScope(last, wider.slice(0, -1));
    },
  };
  const rankText = badRanks ?? (scope.ranks ? formatRange(scope.ranks) : '');
  const chooseRanks = (text: string): void => {
    if (text === rankText) return;
    const ranks = parseRange(text);
    const isBad = !ranks && text.trim() !== '';
    setBadRanks(isBad ? text : null);
    if (!isBad) setScope({ ranks, part: null }, []);
  };
  const follow = (follows: boolean): void => {
    if (!interval) return;
    change({
      time: follows
        ? Math.min(FOLLOWED_SECONDS, lengthOf(interval))
        : { from: interval.from, to: interval.to },
    });
  };

  return (
    <>
      <Toolbar label="Timeline">
        <SubmitField label="Ranks" placeholder="all" size={8} value={rankText} onChange={chooseRanks} />
        <span>
          {wider.length > 0 && (
            <IconButton icon="arrow-up" label="Back to More Ranks" onClick={() => navigation.widen()} />
          )}
          <IconButton icon="zoom-in" label="Zoom In" onClick={() => navigation.zoom(1 / ZOOM_STEP)} />
          <IconButton
            icon="zoom-out"
            label="Zoom Out"
            disabled={time === null}
            onClick={() => navigation.zoom(ZOOM_STEP)}
          />
          <IconButton
            icon="screen-full"
            label="Whole Job"
            disabled={time === null}
            onClick={() => navigation.show(null)}
          />
        </span>
        {running && (
          <Checkbox
            label="Follow"
            title="Keep the newest calls in sight"
            checked={typeof time === 'number'}
            onChange={follow}
          />
        )}
        <Checkbox
          label="Messages"
          checked={showsArrows}
          onChange={(checked) => change({ showsArrows: checked })}
        />
        <Dropdown
          label="Click opens"
          value={click}
          options={CLICKS}
          onChange={(value) => change({ click: value })}
        />
        <span class="spacer" />
        <IconButton icon="export" label="Export Trace…" onClick={() => void request('export', undefined)} />
      </Toolbar>
      {badRanks !== null && <Notice severity="error">Give one rank or a range, such as 3 or 0-63.</Notice>}
      <Loaded query={query}>
        {(shown) => (
          <>
            <Notes notes={shown.notes} severity="warning" />
            {shown.rows.length === 0 ? (
              <Nothing scope={scope} running={running} />
            ) : (
              <>
                <Chart
                  {...{ scope, width, showsArrows, click, selected, navigation }}
                  picture={shown}
                  interval={interval ?? shown}
                  onWidth={setWidth}
                  onSelect={setSelected}
                />
                <Details span={selected} />
                <Legend picture={shown} showsArrows={showsArrows} />
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

/** A new request would cancel the last, so during a drag each request waits for the previous reply. */
function usePicture(wanted: PictureRequest): Query<Picture> {
  const [asked, setAsked] = useState(wanted);
  const query = useRequest('picture', asked);
  const latest = useRef(wanted);
  latest.current = wanted;
  useLayoutEffect(() => {
    if (!query.loading) setAsked(latest.current);
  }, [JSON.stringify(wanted), query.loading]);
  return query;
}

function Nothing({ scope: { ranks }, running }: { scope: Scope; running: boolean }): VNode {
  if (ranks)
    return (
      <EmptyState title={`No rank ${formatRange(ranks)} was seen`}>
        Clear the Ranks field to see all.
      </EmptyState>
    );
  return (
    <EmptyState title={running ? 'Waiting for the first call' : 'No calls'} icon="pulse">
      {running
        ? 'A rank appears here when it first calls MPI or OpenCL.'
        : 'No process of this job was seen to call MPI or OpenCL.'}
    </EmptyState>
  );
}

function Legend({
  picture: { arrows, messages, kinds },
  showsArrows,
}: {
  picture: Picture;
  showsArrows: boolean;
}): VNode {
  const count = countOf(messages, 'message');
  return (
    <div class="footer">
      {KINDS.filter((kind) => kinds.includes(kind)).map((kind) => (
        <span>
          <Swatch kind={kind} /> {KIND_NAMES[kind]}
        </span>
      ))}
      {kinds.includes('sampled') && (
        <span>
          <Swatch kind="sampled" /> Calls not kept
        </span>
      )}
      <span class="spacer" />
      {showsArrows && (
        <span class="muted" aria-label="Arrows">
          {arrows.length < messages
            ? `${formatCount(arrows.length)} of ${count} drawn; zoom in for all`
            : `${count} between these rows`}
        </span>
      )}
    </div>
  );
}
