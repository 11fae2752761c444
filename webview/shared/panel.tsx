import '@vscode/codicons/dist/codicon.css';
import './base.css';
import './table.css';
import { type ComponentChildren, type ComponentType, createContext, render, type VNode } from 'preact';
import { useContext, useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import type { JobHeading, PanelCommand, Selection } from '../../extension/core/panels/envelope';
import { messageOf } from '../../extension/core/user-error';
import { connect, post, type Shown } from './connection';
import { Link } from './parts';
import { EmptyState, ErrorState, Loading } from './states';

const ShownContext = createContext<Shown>({ job: { id: '', name: '', phase: 'ended' }, selection: null });

/**
 * Renders a panel. `App` is remounted each time the panel switches to another job. `Attached` takes its place for a
 * job of which there are only stacks.
 */
export function mountPanel(App: ComponentType, Attached: ComponentType = OnlyStacks): void {
  const root = document.getElementById('root') ?? document.body;
  render(<Loading />, root);
  connect((shown) =>
    render(
      <ShownContext.Provider value={shown}>
        <Guard key={shown.job.id}>{shown.job.attached ? <Attached /> : <App />}</Guard>
      </ShownContext.Provider>,
      root,
    ),
  );
}

function OnlyStacks(): VNode {
  return (
    <EmptyState title="This job was started without RankScope" icon="list-tree">
      Only its stacks were taken. For calls, buffers and findings, use Run Job.{' '}
      <Link onClick={() => showPanel('showStacks')}>Show the stacks</Link>
    </EmptyState>
  );
}

function Guard({ children }: { children: ComponentChildren }): VNode {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  return error ? <ErrorState message={messageOf(error)} onRetry={retry} /> : <>{children}</>;
}

export function useJob(): JobHeading {
  return useContext(ShownContext).job;
}

/** Calls `select` each time a command asks this panel to show something, the opening one included. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- names what the host's Panel sends
export function useSelection<Asked extends Selection = Selection>(select: (selection: Asked) => void): void {
  const { selection } = useContext(ShownContext);
  useLayoutEffect(() => {
    if (selection) select(selection as Asked);
  }, [selection]);
}

export function showPanel(command: PanelCommand, selection: Selection = {}): void {
  post({ type: 'showPanel', command, selection });
}
