import { RANKS_PER_PAGE } from '../../extension/core/rank-set';
import type { JobSelection, Overview } from '../../extension/features/jobs/protocol';
import { mountPanel, showPanel, useJob, useSelection } from '../shared/panel';
import { Toolbar } from '../shared/parts';
import { EmptyState, Loaded } from '../shared/states';
import { Button, IconButton } from '../shared/toolkit';
import { request, useRequest } from './api';
import { Calls } from './calls';
import { DebuggerStops } from './debugger-stops';
import { Findings } from './findings';
import { RankDetailsView } from './rank-details';
import { Ranks } from './rank-grid';
import { RankSets } from './rank-sets';
import { SlowRanks } from './slow-ranks';
import './jobs.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

function JobPanel(): VNode {
  const [process, setProcess] = useState<number | null>(null);
  const [selection, setSelection] = useState<JobSelection>({});
  useSelection<JobSelection>((asked) => {
    setProcess(asked.process ?? null);
    setSelection(asked);
  });
  const { phase } = useJob();
  return (
    <Loaded query={useRequest('overview', selection.finding ?? null)}>
      {(overview) => (
        <>
          <Heading overview={overview} process={process} />
          <div class="scroll">
            {overview.debuggerStops.length > 0 && <DebuggerStops stops={overview.debuggerStops} />}
            <Findings overview={overview} selection={selection} />
            {overview.processCount > 0 && (
              <>
                <Ranks overview={overview} selected={process} onSelect={setProcess} />
                {overview.processCount > RANKS_PER_PAGE && <RankSets onSelect={setProcess} />}
                {process === null && overview.focus === null && <SlowRanks onSelect={setProcess} />}
                {process !== null && <RankDetailsView process={process} onClose={() => setProcess(null)} />}
                <Calls process={process} />
              </>
            )}
            {overview.processCount === 0 && phase === 'running' && (
              <EmptyState title="Waiting for the first rank" icon="watch">
                A rank appears here when it first calls MPI or OpenCL.
              </EmptyState>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}

function Heading({ overview, process }: { overview: Overview; process: number | null }): VNode {
  const { command, outcome, details, canStop, debuggerAction } = overview;
  const selection = process === null ? {} : { process };
  return (
    <Toolbar label="Job">
      <div class="heading">
        <div class="title">
          <h2>{useJob().name}</h2>
          <span class="badge" role="status">
            {outcome}
          </span>
          <span class="muted">{details.join(' · ')}</span>
        </div>
        <div class="command mono muted" title={command}>
          {command}
        </div>
      </div>
      <div class="actions">
        <IconButton icon="table" label="Show Buffers" onClick={() => showPanel('showBuffers', selection)} />
        <IconButton
          icon="symbol-operator"
          label="Show Reductions"
          onClick={() => showPanel('showReductions', selection)}
        />
        <IconButton
          icon="type-hierarchy"
          label="Show Waits"
          onClick={() => showPanel('showWaits', selection)}
        />
        <IconButton icon="pulse" label="Show Timeline" onClick={() => showPanel('showTimeline', selection)} />
        {debuggerAction && (
          <IconButton
            icon={debuggerAction === 'attach' ? 'debug-alt' : 'debug-disconnect'}
            label={debuggerAction === 'attach' ? 'Attach Debugger' : 'Detach Debugger'}
            onClick={() => void request(`${debuggerAction}Debugger`, undefined)}
          />
        )}
        <Button
          icon={canStop ? 'debug-stop' : 'debug-restart'}
          onClick={() => void request(canStop ? 'stop' : 'runAgain', undefined)}
        >
          {canStop ? 'Stop' : 'Run Again'}
        </Button>
      </div>
    </Toolbar>
  );
}

mountPanel(JobPanel);
