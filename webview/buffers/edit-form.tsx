import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../extension/core/user-error';
import { formatCount } from '../../extension/core/wording';
import type { ShownBuffer } from '../../extension/features/buffers/shown';
import { Notice } from '../shared/states';
import { Button, Dropdown, TextField } from '../shared/toolkit';
import { request, useRequest } from './api';

export interface Cell {
  readonly row: number;
  readonly path: string;
}

const IN_ORDER = { filter: '', sort: null };

interface EditFormProps {
  buffer: ShownBuffer;
  cell: Cell;
  /** Null closes the form. */
  setCell: (cell: Cell | null) => void;
}

/** Changes one field in the memory of a stopped rank. */
export function EditForm({ buffer: { ref, columns }, cell, setCell }: EditFormProps): VNode {
  const { row, path } = cell;
  const form = useRef<HTMLDivElement>(null);
  const [text, setText] = useState('');
  const [problem, setProblem] = useState('');
  // Fetch the exact value: the table may show it rounded, or as bits.
  const { data } = useRequest(
    'page',
    { ref, order: IN_ORDER, format: 'exact', first: row, count: 1 },
    { live: false },
  );
  const index = columns.findIndex((column) => column.path === path);
  const present = data?.rows[0]?.cells[index];
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    form.current?.querySelector<HTMLElement>('[aria-label="New value"]')?.focus();
    return () => opener?.focus();
  }, []);

  const put = (value: string): void => {
    request('put', { ref, row, path, text: value }).then(
      () => setCell(null),
      (error: unknown) => setProblem(messageOf(error)),
    );
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && !event.defaultPrevented) setCell(null);
  };
  return (
    <div class="view-as" role="form" aria-label="Edit a field" ref={form} onKeyDown={onKeyDown}>
      <div class="form-row">
        <Dropdown
          label={`Row ${formatCount(row)}, field`}
          value={path}
          options={columns.flatMap(({ kind, path: value }) =>
            kind === 'scalar' ? { value, label: value } : [],
          )}
          onChange={(next) => setCell({ row, path: next })}
        />
        <TextField
          label="New value"
          size={10}
          placeholder={present}
          value={text}
          onInput={(next) => {
            setText(next);
            setProblem('');
          }}
          onSubmit={put}
        />
        <Button primary disabled={text.trim() === ''} onClick={() => put(text)}>
          Set
        </Button>
        <Button onClick={() => setCell(null)}>Cancel</Button>
      </div>
      {problem && <Notice severity="error">{problem}</Notice>}
    </div>
  );
}
