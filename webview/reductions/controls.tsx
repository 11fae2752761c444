import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import { IconButton, TextField } from '../shared/toolkit';

interface NumberFieldProps {
  label: string;
  value: number;
  onSubmit: (value: number) => void;
  whole?: boolean;
}

/** Shows `value` until the user types. Enter, or leaving the field, submits a non-negative number. */
export function NumberField({ label, value, onSubmit, whole = true }: NumberFieldProps): VNode {
  const [draft, setDraft] = useState<{ text: string; isTyped: boolean } | null>(null);
  const shown = draft?.text ?? (Number.isNaN(value) ? '' : String(value));
  const parse = (text: string): number | null => {
    const number = text.trim() === '' ? NaN : Number(whole ? text.replace(/[\s,]/g, '') : text);
    return number >= 0 && (whole ? Number.isSafeInteger(number) : Number.isFinite(number)) ? number : null;
  };
  const submit = (text: string): void => {
    const number = parse(text);
    if (number === null) return;
    setDraft(null);
    onSubmit(number);
  };
  const leave = (): void => {
    if (draft?.isTyped) submit(draft.text);
    setDraft(null);
  };
  return (
    <span class="field" onFocusIn={() => setDraft({ text: shown, isTyped: false })} onFocusOut={leave}>
      <span aria-hidden>{label}</span>
      <TextField
        label={label}
        size={7}
        value={shown}
        onInput={(text) => setDraft({ text, isTyped: true })}
        onSubmit={submit}
      />
      {draft?.text && parse(draft.text) === null && (
        <em class="bad" role="alert">
          Give {whole ? 'a whole number' : 'a number such as 1e-9'}.
        </em>
      )}
    </span>
  );
}

interface PagerProps {
  noun: string;
  first: number;
  size: number;
  total: number;
  onChange: (first: number) => void;
}

export function Pager({ noun, first, size, total, onChange }: PagerProps): VNode {
  const last = Math.min(total, first + size) - 1;
  return (
    <span class="field">
      <IconButton
        icon="chevron-left"
        label={`Previous ${noun}`}
        disabled={first === 0}
        onClick={() => onChange(first - size)}
      />
      <span>
        {noun} {formatCount(first)}–{formatCount(last)} of {formatCount(total)}
      </span>
      <IconButton
        icon="chevron-right"
        label={`Next ${noun}`}
        disabled={last + 1 >= total}
        onClick={() => onChange(first + size)}
      />
    </span>
  );
}
