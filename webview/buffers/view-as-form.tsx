import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { messageOf } from '../../extension/core/user-error';
import { countOf } from '../../extension/core/wording';
import type { TableRef } from '../../extension/features/buffers/shown';
import type { ViewAs } from '../../extension/features/buffers/view-as';
import { Notice } from '../shared/states';
import { Button, Dropdown, TextArea } from '../shared/toolkit';
import { request, HistoryUnitContext, useRequest } from './api';

const SOURCES = [
  { value: 'c', label: 'C declaration or NumPy dtype' },
  { value: 'opencl', label: 'OpenCL C declaration' },
  { value: 'program', label: 'A type from the program' },
  { value: 'datatype', label: 'The MPI datatype alone' },
] as const;
type Source = (typeof SOURCES)[number]['value'];

const EXAMPLE = 'struct particle { double x[3]; int id; float mass; };\nor a dtype such as: <f8,<i4,<f4';

export function ViewAsForm({ target, onClose }: { target: TableRef; onClose: () => void }): VNode {
  // A live panel moves on to newer captures, but any capture of the call site will do here.
  const [{ process, id, viewAs: before }] = useState(target);
  const [source, setSource] = useState<Source>(
    before?.kind === 'text' ? before.dialect : (before?.kind ?? 'c'),
  );
  const [text, setText] = useState(before?.kind === 'text' ? before.text : '');
  const [wantedName, setName] = useState(before && 'name' in before ? before.name : '');
  const [problem, setProblem] = useState('');
  const isCall = useContext(HistoryUnitContext) === 'call';
  const isText = source === 'c' || source === 'opencl';
  const dialect = source === 'opencl' ? source : 'c';
  const program = useRequest('programTypes', { process, id }, { live: false, enabled: source === 'program' });
  const declared = useRequest(
    'declaredTypes',
    { text, dialect },
    { live: false, enabled: isText && text.trim() !== '' },
  );

  const types = isText
    ? (declared.data ?? []).filter(Boolean).map((name) => ({ value: name, label: name }))
    : (program.data?.types ?? []).map(({ name, size }) => ({
        value: name,
        label: `${name} (${countOf(size, 'byte')})`,
      }));
  const isWanted = types.some(({ value }) => value === wantedName);
  const name = isWanted ? wantedName : (types[0]?.value ?? '');
  const choice: ViewAs = isText
    ? { kind: 'text', text, dialect, name: isWanted ? name : '' }
    : source === 'program'
      ? { kind: source, name }
      : { kind: source };
  const apply = (chosen: ViewAs | null): void => {
    request('viewAs', { ref: target, choice: chosen }).then(onClose, (error: unknown) =>
      setProblem(messageOf(error)),
    );
  };
  const isReady = isText ? text.trim() !== '' : source === 'datatype' || name !== '';
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && !event.defaultPrevented) onClose();
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && isReady) apply(choice);
  };
  const noTypes =
    program.data?.types.length === 0 &&
    (program.data.problems[0] ??
      'The program has no debug information on its structs. Build it with -g, or paste a declaration.');
  const warning = problem || program.error || noTypes;

  return (
    <div class="view-as" role="form" aria-label="View as" onKeyDown={onKeyDown}>
      <div class="form-row">
        <Dropdown
          label="View as"
          value={source}
          options={SOURCES.filter(({ value }) => isCall || value !== 'datatype')}
          onChange={(next) => {
            setSource(next);
            setProblem('');
          }}
        />
        {types.length > (isText ? 1 : 0) && (
          <Dropdown label="Type" value={name} options={types} onChange={setName} />
        )}
        {program.loading && <span class="muted">Reading the program's types…</span>}
      </div>
      {isText && (
        <TextArea
          label="Declaration"
          rows={5}
          placeholder={EXAMPLE}
          value={text}
          onInput={(next) => {
            setText(next);
            setProblem('');
          }}
        />
      )}
      {warning && <Notice severity={problem ? 'error' : 'warning'}>{warning}</Notice>}
      <div class="form-row">
        <Button primary disabled={!isReady} onClick={() => apply(choice)}>
          Apply
        </Button>
        <Button title="Forget the choice" onClick={() => apply(null)}>
          Reset
        </Button>
        <Button onClick={onClose}>Cancel</Button>
        {isCall && <span class="muted">The choice is kept for this call, in later runs too.</span>}
      </div>
    </div>
  );
}
