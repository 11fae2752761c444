import type { VNode } from 'preact';
import { countOf } from '../../extension/core/wording';
import type { WaitEdge, WaitGraph, WaitNode, WaitState } from '../../extension/features/hangs/views';
import { useJob } from '../shared/panel';
import { LinkedText, SourceLink } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Icon } from '../shared/toolkit';
import { useRequest } from './api';

const STATES: Record<WaitState, { readonly label: string; readonly icon: string }> = {
  deadlocked: { label: 'deadlocked', icon: 'error' },
  stalled: { label: 'stalled', icon: 'warning' },
  waiting: { label: 'waiting', icon: 'watch' },
  polling: { label: 'polling', icon: 'sync' },
  'in-call': { label: 'in a call', icon: 'arrow-swap' },
  paused: { label: 'paused', icon: 'debug-pause' },
  stopped: { label: 'stopped in the debugger', icon: 'debug-pause' },
  running: { label: 'running', icon: 'play' },
  exited: { label: 'exited', icon: 'check' },
  killed: { label: 'killed', icon: 'close' },
  unknown: { label: 'not recording', icon: 'question' },
};
/** The height of a node with the gap below it, with one line for its details or with two. */
const PITCHES = { short: 92, tall: 112 };
/** Longer details, such as where a communicator was made, need the second line. */
const SHORT_DETAILS = 32;
const LEAVES_AT = 50;
const ARRIVES_AT = 26;
const GUTTER = 72;

export function GraphTab(): VNode {
  const running = useJob().phase === 'running';
  const body = (graph: WaitGraph): VNode => {
    if (graph.nodes.length === 0) {
      return (
        <EmptyState title={running ? 'Waiting for the first rank' : 'No rank was recorded'} icon="watch" />
      );
    }
    const known = graph.nodes.map(({ call }) => call?.location);
    return (
      <div class="scroll">
        {graph.deadlocks.map((message) => (
          <Notice severity="error">
            <LinkedText text={message} known={known} />
          </Notice>
        ))}
        {graph.stalls.map((message) => (
          <Notice severity="warning">
            <LinkedText text={message} known={known} />
          </Notice>
        ))}
        <p class="caption muted">
          {running ? '' : 'The job has ended; this is where it stood. '}
          {graph.edges.length > 0 && 'An arrow leads to the ranks that are waited for.'}
          {graph.edges.length + graph.stalls.length === 0 && 'No rank waits for another.'}
          {graph.edges.some(({ any }) => any) && ' Of dashed arrows, one is enough.'}
        </p>
        <div class="graph" style={{ '--pitch': `${pitchOf(graph)}px` }}>
          <Arrows graph={graph} side="left" />
          <ul aria-label="Ranks">
            {graph.nodes.map((node) => (
              <Node node={node} />
            ))}
          </ul>
          <Arrows graph={graph} side="right" />
        </div>
        {graph.nodesLeftOut > 0 && (
          <p class="caption muted">Not shown: {countOf(graph.nodesLeftOut, 'more group')} of ranks.</p>
        )}
      </div>
    );
  };
  return <Loaded query={useRequest('graph', undefined)}>{body}</Loaded>;
}

function pitchOf({ nodes }: WaitGraph): number {
  return nodes.some(({ details }) => details.join().length > SHORT_DETAILS) ? PITCHES.tall : PITCHES.short;
}

function formatWait(seconds: number): string {
  if (seconds < 1) return 'under 1 s';
  const whole = Math.floor(seconds);
  return whole < 120 ? `${whole} s` : `${Math.floor(whole / 60)} min`;
}

function Node({ node }: { node: WaitNode }): VNode {
  const { title, state, call, stoppedAt, waitsFor, details, seconds } = node;
  const { label, icon } = STATES[state];
  const caption = [waitsFor && `for ${waitsFor}`, ...details].filter(Boolean).join(' · ');
  return (
    <li class={`node ${state}`}>
      <div class="headline">
        <Icon name={icon} />
        <h3 title={title}>{title}</h3>
        <span class="muted">{seconds === null ? label : `${label}, ${formatWait(seconds)}`}</span>
      </div>
      {call && (
        <div title={`${call.call} ${call.place}`}>
          <span class="mono">{call.call}</span> <SourceLink location={call.location} fallback={call.place} />
        </div>
      )}
      {stoppedAt && (
        <div>
          at <SourceLink location={stoppedAt} />
        </div>
      )}
      {state === 'running' && <div class="muted">In the program's own code</div>}
      <div class="muted" title={caption}>
        {caption}
      </div>
    </li>
  );
}

/** Arrows that lead down, or back to their own node, are on the right; those that lead up on the left. */
function Arrows({ graph, side }: { graph: WaitGraph; side: 'left' | 'right' }): VNode {
  const { nodes, edges } = graph;
  const pitch = pitchOf(graph);
  const arrow = ({ from, to, any }: WaitEdge): VNode => {
    const [start, end] = [
      from * pitch + (side === 'right' ? LEAVES_AT : ARRIVES_AT),
      to * pitch + (side === 'right' ? ARRIVES_AT : LEAVES_AT),
    ];
    const reach = GUTTER * (1.25 - 0.75 / Math.sqrt(Math.max(1, Math.abs(from - to))));
    return (
      <g class={`arrow ${nodes[from]?.state ?? ''} ${any ? 'any' : ''}`}>
        <path d={`M0 ${start} C${reach} ${start} ${reach + 8} ${end} 8 ${end}`} />
        <polygon points={`0,${end} 9,${end - 4.5} 9,${end + 4.5}`} />
      </g>
    );
  };
  return (
    <svg class={side} width={GUTTER} height={nodes.length * pitch} aria-hidden="true">
      {edges.filter(({ from, to }) => to < from === (side === 'left')).map(arrow)}
    </svg>
  );
}
