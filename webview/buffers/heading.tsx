import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { formatAge } from '../../extension/core/age';
import { formatCount } from '../../extension/core/wording';
import type {
  BufferChoice,
  CaptureRef,
  ShownBuffer,
  ShownSite,
} from '../../extension/features/buffers/shown';
import { post } from '../shared/connection';
import { useJob } from '../shared/panel';
import { Toolbar } from '../shared/parts';
import { RankDropdown } from '../shared/ranks';
import { Button, Checkbox, Dropdown, IconButton } from '../shared/toolkit';
import { request, HistoryUnitContext, type HistoryUnit } from './api';
import { useRowOrder } from './table-tab';

export type Choose = (change: BufferChoice) => void;

const DIRECTION_LABELS = { send: 'Sent', receive: 'Received' };
const WINDOW_LABELS = { send: 'Window before', receive: 'Window after' };
const UNIT_LABELS = { call: 'Call', stop: 'Stop', snapshot: 'Snapshot' };
/** A call older than this many seconds is not live. A snapshot never is. */
const LIVE_SECONDS = 3;

interface SiteBarProps {
  site: ShownSite;
  choose: Choose;
  /** The shown capture, unless the panel follows the newest. */
  here: CaptureRef | undefined;
  onFindNaN: () => void;
}

export function SiteBar({ site, choose, here, onFindNaN }: SiteBarProps): VNode {
  const { location } = site;
  const directions = site.directions.map((value) => ({
    value,
    label: (site.isWindow ? WINDOW_LABELS : DIRECTION_LABELS)[value],
  }));
  return (
    <Toolbar label="Buffer">
      <Dropdown
        label={site.variable ? 'Array' : site.device ? 'Buffer' : 'Call'}
        value={site.siteKey}
        options={site.sites}
        onChange={(siteKey) => choose({ siteKey, part: undefined, at: undefined })}
      />
      <RankDropdown
        label="Rank"
        value={site.process}
        options={site.processes}
        onChange={(process) => choose({ process })}
      />
      {directions.length > 0 && (
        <Dropdown
          label="Direction"
          hideLabel
          value={site.direction}
          options={directions}
          onChange={(direction) => choose({ direction, at: here })}
        />
      )}
      {location && (
        <IconButton
          icon="go-to-file"
          label={site.variable || site.device ? 'Go to the line' : 'Go to the call'}
          onClick={() => post({ type: 'openSource', location })}
        />
      )}
      {site.isMpi && (
        <Button icon="search" onClick={onFindNaN}>
          First NaN
        </Button>
      )}
    </Toolbar>
  );
}

interface HistoryBarProps {
  site: ShownSite;
  buffer: ShownBuffer;
  following: boolean;
  here: CaptureRef | undefined;
  choose: Choose;
  reload: () => void;
}

export function HistoryBar({ site, buffer, following, here, choose, reload }: HistoryBarProps): VNode {
  const running = useJob().phase === 'running';
  const step = useContext(HistoryUnitContext);
  const { position, kept, callNumber, calls, sampled } = buffer;
  // The slider moves before the reply arrives, so that it does not jump back while the user moves it.
  const [ahead, setAhead] = useState<{ position: number; from: ShownBuffer } | null>(null);
  const thumb = ahead?.from === buffer ? ahead.position : position;
  const goTo = (wanted: number): void => {
    setAhead({ position: wanted, from: buffer });
    choose({ at: { position: wanted } });
  };
  const takeSnapshot = (): void => {
    void request('snapshot', { siteKey: site.siteKey, process: site.process });
    choose({ at: undefined });
  };
  const callText = `${UNIT_LABELS[step]} ${formatCount(callNumber)}${callNumber <= calls ? ` of ${formatCount(calls)}` : ''}`;
  return (
    <Toolbar label="History">
      <span class="stepper">
        {running && (
          <IconButton
            icon={following ? 'debug-pause' : 'play'}
            label={following ? 'Pause' : `Follow the newest ${step}`}
            onClick={() => choose({ at: following ? here : undefined })}
          />
        )}
        <IconButton
          icon="chevron-left"
          label={`Previous ${step}`}
          disabled={thumb <= 0}
          onClick={() => goTo(thumb - 1)}
        />
        <IconButton
          icon="chevron-right"
          label={`Next ${step}`}
          disabled={thumb >= kept - 1}
          onClick={() => goTo(thumb + 1)}
        />
      </span>
      <input
        type="range"
        class="scrubber"
        aria-label={`Kept ${step}s`}
        aria-valuetext={callText}
        min={0}
        max={kept - 1}
        value={thumb}
        disabled={kept < 2}
        onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
      />
      <span class="call-number" role="status" aria-label={`Shown ${step}`} aria-live="off">
        {callText}
      </span>
      {running && (
        <span class="badge" role="status" aria-label="Age" aria-live="off">
          {following ? freshnessOf(buffer, step) : 'paused'}
        </span>
      )}
      {running && site.device?.isAlive && (
        <IconButton icon="refresh" label="Take a new snapshot" onClick={takeSnapshot} />
      )}
      {sampled && (
        <span class="badge" title="Busy calls are thinned out. Full capture keeps them all.">
          sampled: {formatCount(kept)} kept
        </span>
      )}
      {step !== 'stop' && (
        <Checkbox
          label="Watch"
          title={`${step === 'call' ? 'Keep whole buffers at this call' : 'Take a snapshot at each launch that uses this buffer'}, in later runs too. It slows the job down.`}
          checked={site.watched}
          onChange={(watched) => void request('watch', { siteKey: site.siteKey, watched }).finally(reload)}
        />
      )}
    </Toolbar>
  );
}

function freshnessOf({ age = 0, editable }: ShownBuffer, unit: HistoryUnit): string {
  if (unit === 'stop') return editable ? 'live' : 'earlier stop';
  return unit === 'call' && age < LIVE_SECONDS ? 'live' : formatAge(age);
}

interface SummaryProps {
  siteKey: string;
  buffer: ShownBuffer;
  choose: Choose;
  choosingType: boolean;
  setChoosingType: (open: boolean) => void;
}

export function Summary({ siteKey, buffer, choose, choosingType, setChoosingType }: SummaryProps): VNode {
  const { contents, details, parts, ref } = buffer;
  const [order] = useRowOrder(siteKey, buffer);
  return (
    <div class="summary">
      <div class="contents">
        <h2>{contents}</h2>
        <span class="muted">{details.join(' · ')}</span>
        {buffer.text && <div class="mono">{buffer.text}</div>}
      </div>
      {parts.length > 1 && (
        <Dropdown
          label="Part"
          hideLabel
          value={ref.part}
          options={parts}
          onChange={(part) => choose({ part })}
        />
      )}
      <Button icon="symbol-structure" onClick={() => setChoosingType(!choosingType)}>
        View As…
      </Button>
      <Button icon="export" onClick={() => void request('export', { ref, order })}>
        Export…
      </Button>
    </div>
  );
}
