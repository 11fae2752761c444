import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { TextField } from './toolkit';

interface SubmitFieldProps {
  label: string;
  value: string;
  placeholder?: string;
  size: number;
  /** Called on Enter and on leaving the field, so that half-typed text starts no work. */
  onChange: (value: string) => void;
}

export function SubmitField({ value, onChange, ...rest }: SubmitFieldProps): VNode {
  const [text, setText] = useState(value);
  useLayoutEffect(() => setText(value), [value]);
  return (
    <span class="field" onFocusOut={() => onChange(text)}>
      <span aria-hidden>{rest.label}</span>
      <TextField {...rest} value={text} onInput={setText} onSubmit={onChange} />
    </span>
  );
}
