import { messageOf } from '../../../extension/core/user-error';
import type { ShownRun } from '../../../extension/features/opencl/kernel/protocol';
import type { Setup } from '../../../extension/features/opencl/kernel/setup';
import { HistoryUnitContext } from '../../buffers/api';
import { mountPanel, useJob } from '../../shared/panel';
import { Toolbar } from '../../shared/parts';
import { useSetting } from '../../shared/settings';
import { EmptyState, Loading, Notice } from '../../shared/states';
import { Button, IconButton } from '../../shared/toolkit';
import { request, useRequest } from './api';
import { DeviceChoice, Form } from './form';
import { Result } from './result';
import '../../buffers/buffers.css';
import './kernel.css';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

type State =
  | { readonly kind: 'new' | 'cancelled' }
  | { readonly kind: 'running' | 'failed'; readonly message: string }
  | { readonly kind: 'done'; readonly run: ShownRun; readonly setup: Setup };

function App(): VNode {
  const saved = useRequest('setup', undefined);
  const [setup, setSetup] = useState<Setup>();
  const [state, setState] = useState<State>({ kind: 'new' });
  // What was typed and not yet run, and the saved set-up that it started from.
  const [draft, setDraft] = useSetting<{ from: string; setup: Setup } | null>(`draft ${useJob().id}`, null);
  const [output, setOutput] = useState('');
  const running = useRef<AbortController>(undefined);
  // Saving the set-up for a run triggers a reload, which must not overwrite what was typed since.
  const lastSaved = useRef('');
  useLayoutEffect(() => {
    if (saved.data && contentOf(saved.data) !== lastSaved.current) {
      lastSaved.current = contentOf(saved.data);
      setSetup(!setup && draft?.from === lastSaved.current ? draft.setup : saved.data);
    }
  }, [saved.data]);

  const ready = setup !== undefined && saved.error === undefined;
  const run = (): void => {
    if (!ready || running.current) return;
    const { signal } = (running.current = new AbortController());
    lastSaved.current = contentOf(setup);
    setDraft(null);
    setState({ kind: 'running', message: 'Starting…' });
    void request('run', setup, {
      signal,
      onProgress: ({ message }) => setState({ kind: 'running', message }),
    })
      .then(
        (done): State => ({ kind: 'done', run: done, setup }),
        (error: unknown): State =>
          signal.aborted ? { kind: 'cancelled' } : { kind: 'failed', message: messageOf(error) },
      )
      .then((next) => {
        running.current = undefined;
        setState(next);
      });
  };
  const change = (part: Setup): void => {
    setSetup({ ...setup, ...part });
    setDraft({ from: lastSaved.current, setup: { ...setup, ...part } });
  };
  const ran = state.kind === 'done' ? state : undefined;
  const version = useRequest('version', ran?.setup ?? {}, { enabled: ran !== undefined });
  const changed = (): string | null => {
    if (!ran) return null;
    if (!ready || contentOf(setup) !== contentOf(ran.setup)) return 'the set-up';
    return !version.loading && version.data !== ran.run.version
      ? 'the kernel, or a file that it uses,'
      : null;
  };
  const busy = state.kind === 'running';

  return (
    <HistoryUnitContext.Provider value="snapshot">
      <Toolbar label="Kernel">
        <Button
          primary
          icon={busy ? 'debug-stop' : 'play'}
          disabled={!ready && !busy}
          onClick={() => (busy ? running.current?.abort() : run())}
        >
          {busy ? 'Cancel' : 'Run'}
        </Button>
        <h2>{useJob().name}</h2>
        <span class="spacer" />
        {setup && <DeviceChoice setup={setup} change={change} />}
        <IconButton
          icon="json"
          label="Open the set-up file"
          onClick={() => void request('openSetupFile', undefined)}
        />
      </Toolbar>
      {saved.error !== undefined && <Notice severity="error">{saved.error}</Notice>}
      {ready && <Form setup={setup} change={change} run={run} />}
      {saved.loading && !setup && <Loading />}
      {ready && state.kind === 'new' && (
        <EmptyState title="Not run yet" icon="play">
          Run shows the buffers and the time here, and keeps this set-up beside the source file.
        </EmptyState>
      )}
      {state.kind === 'cancelled' && <EmptyState title="Cancelled" icon="circle-slash" />}
      {state.kind === 'running' && <Loading progress={state} />}
      {state.kind === 'failed' && <Notice severity="error">{state.message}</Notice>}
      {state.kind === 'done' && (
        <Result run={state.run} changed={changed()} wanted={output} choose={setOutput} />
      )}
    </HistoryUnitContext.Provider>
  );
}

/** A canonical form, equal for two set-ups that would be saved identically. */
function contentOf({ arguments: all = {}, ...launch }: Setup): string {
  const linesOf = (owner: string, fields: Record<string, string>): string[] =>
    Object.entries(fields).flatMap(([field, text]) =>
      text.trim() ? `${owner} ${field} ${text.trim()}` : [],
    );
  const lines = Object.entries(all).flatMap(([name, fields]) => linesOf(name, fields));
  return JSON.stringify([...linesOf('', launch), ...lines].sort());
}

mountPanel(App, App);
