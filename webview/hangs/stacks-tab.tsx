import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MergedStacks, StackNode } from '../../extension/features/hangs/views';
import { useJob } from '../shared/panel';
import { SourceLink, Toolbar } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Button, Checkbox } from '../shared/toolkit';
import { request, useRequest } from './api';

export function StacksTab(): VNode {
  const [libraries, setLibraries] = useState(false);
  const [live, setLive] = useState(true);
  const { phase, attached, debuggerAction } = useJob();
  const running = phase === 'running';
  const query = useRequest('stacks', { libraries }, { live });
  const body = ({ roots, otherThreads, problems, caption, summary }: MergedStacks): VNode => {
    if (roots.length + otherThreads.length + problems.length === 0) {
      return (
        <EmptyState title={running ? 'Waiting for the first rank' : 'The job has ended'} icon="list-tree">
          Stacks are read from ranks that are running, and stored when a job is stopped or crashes.
        </EmptyState>
      );
    }
    return (
      <div class="scroll">
        {problems.map((problem) => (
          <Notice severity="warning">{problem}</Notice>
        ))}
        {caption !== null && <p class="caption muted">{caption}</p>}
        {summary.length > 0 && (
          <ul class="caption summary" aria-label="Summary">
            {summary.map((line) => (
              <li>{line}</li>
            ))}
          </ul>
        )}
        <section class="section stacks" aria-label="Stacks">
          <Branches nodes={roots} />
        </section>
        {otherThreads.length > 0 && (
          <section class="section stacks" aria-label="Other threads">
            <h3 class="section-title">Other threads</h3>
            <Branches nodes={otherThreads} />
          </section>
        )}
      </div>
    );
  };
  return (
    <>
      <Toolbar label="Stacks">
        {attached ? (
          debuggerAction && (
            <Button
              icon={debuggerAction === 'attach' ? 'debug-alt' : 'debug-disconnect'}
              onClick={() => void request(`${debuggerAction}Debugger`, undefined)}
            >
              {debuggerAction === 'attach' ? 'Attach Debugger' : 'Detach Debugger'}
            </Button>
          )
        ) : (
          <Checkbox label="Live" checked={live && running} disabled={!running} onChange={setLive} />
        )}
        <Checkbox label="Inside libraries" checked={libraries} onChange={setLibraries} />
        <span class="spacer" />
        <span class="muted">Outermost call first</span>
      </Toolbar>
      <Loaded query={query}>{body}</Loaded>
    </>
  );
}

/** Frames that the same ranks share are not indented. The tree indents only where the ranks' stacks diverge. */
function Branches({ nodes }: { nodes: readonly StackNode[] }): VNode {
  return (
    <ul>
      {nodes.map((node) => {
        const run = [node];
        let last = node;
        for (
          let [only] = last.children;
          only && last.children.length === 1 && only.ranks === last.ranks;
          [only] = last.children
        ) {
          run.push((last = only));
        }
        return (
          <li>
            <h3>
              {node.rankCount === 1 ? 'Rank' : 'Ranks'} {node.ranks}
            </h3>
            {run.map((frame) => (
              <Frame frame={frame} />
            ))}
            {last.children.length > 0 && <Branches nodes={last.children} />}
          </li>
        );
      })}
    </ul>
  );
}

function Frame({ frame: { name, location, module, library } }: { frame: StackNode }): VNode {
  return (
    <div class="frame">
      <span class={`mono ${library ? 'muted' : ''}`} title={name}>
        {name}
      </span>
      {location ? <SourceLink location={location} /> : <span class="muted">{module}</span>}
    </div>
  );
}
