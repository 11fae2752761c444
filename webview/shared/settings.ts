import { useState } from 'preact/hooks';
import { post, settings } from './connection';

/** State that outlasts the panel, its job and the window. Each `name` has a value of its own, which must be JSON. */
export function useSetting<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [, setChanges] = useState(0);
  const set = (value: Value): void => {
    settings.set(name, value);
    post({ type: 'setting', name, value });
    setChanges((changes) => changes + 1);
  };
  return [settings.has(name) ? (settings.get(name) as Value) : initial, set];
}
