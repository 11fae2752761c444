import {
  type Checkbox as CheckboxElement,
  type Dropdown as DropdownElement,
  provideVSCodeDesignSystem,
  type TextField as TextFieldElement,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeProgressRing,
  vsCodeTextArea,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeProgressRing(),
  vsCodeTextArea(),
  vsCodeTextField(),
);

function element(name: string, props: Record<string, unknown>, ...children: ComponentChildren[]): VNode {
  return h(`vscode-${name}`, props, ...children);
}

/** A codicon. With a `label` it is announced; without, it is decoration. */
export function Icon({ name, label, slot }: { name: string; label?: string; slot?: string }): VNode {
  const meaning = label
    ? ({ role: 'img', 'aria-label': label, title: label } as const)
    : { 'aria-hidden': true };
  return <span class={`codicon codicon-${name}`} slot={slot} {...meaning} />;
}

interface ButtonProps {
  onClick: () => void;
  icon?: string;
  primary?: boolean;
  disabled?: boolean;
  title?: string;
  children: ComponentChildren;
}

export function Button({ icon, primary, children, ...rest }: ButtonProps): VNode {
  const appearance = primary ? 'primary' : 'secondary';
  return element('button', { appearance, ...rest }, icon && <Icon name={icon} slot="start" />, children);
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  /** Makes it a toggle. */
  pressed?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon, label, pressed, ...rest }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      {...rest}
    >
      <Icon name={icon} />
    </button>
  );
}

export interface Choice<Value> {
  readonly value: Value;
  readonly label: string;
}

interface DropdownProps<Value> {
  /** Shown before the control, unless `hideLabel`; always its accessible name. */
  label: string;
  hideLabel?: boolean;
  value: Value;
  options: readonly Choice<Value>[];
  onChange: (value: Value) => void;
  disabled?: boolean;
}

export function Dropdown<Value extends string | number>(props: DropdownProps<Value>): VNode {
  const { label, hideLabel, value, options, onChange, disabled } = props;
  const ref = useRef<DropdownElement>(null);
  const chosen = options.find((option) => option.value === value);
  // The element learns of new options only after they are in the page, and then picks the first.
  useEffect(() => {
    if (ref.current) ref.current.value = `${value}`;
  }, [value, options.map((option) => option.value).join('\0')]);
  const choose = (): void => {
    const option = options.find((candidate) => `${candidate.value}` === ref.current?.value);
    if (option && option.value !== value) onChange(option.value);
  };
  return (
    <span class="field">
      {!hideLabel && <span aria-hidden>{label}</span>}
      {element(
        'dropdown',
        { ref, disabled, 'aria-label': label, title: chosen?.label, onchange: choose },
        <span slot="selected-value">{chosen?.label}</span>,
        options.map((option) =>
          element('option', { key: option.value, value: `${option.value}` }, option.label),
        ),
      )}
    </span>
  );
}

interface TextProps {
  /** The accessible name. */
  label: string;
  value: string;
  onInput?: (value: string) => void;
  placeholder?: string;
  disabled?: boolean;
}

function useText({ label, onInput, ...rest }: TextProps): Record<string, unknown> {
  const ref = useRef<TextFieldElement>(null);
  // The element names itself "Text field" when it joins the page.
  useLayoutEffect(() => ref.current?.setAttribute('aria-label', label), [label]);
  return { ref, oninput: () => onInput?.(ref.current?.value ?? ''), ...rest };
}

interface TextFieldProps extends TextProps {
  /** Called on Enter. */
  onSubmit?: (value: string) => void;
  icon?: string;
  /** The width in characters. */
  size?: number;
}

export function TextField({ onSubmit, icon, ...rest }: TextFieldProps): VNode {
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter') onSubmit?.((event.currentTarget as TextFieldElement).value);
  };
  return element('text-field', { ...useText(rest), onKeyDown }, icon && <Icon name={icon} slot="start" />);
}

export function TextArea(props: TextProps & { rows?: number }): VNode {
  return element('text-area', { ...useText(props), resize: 'vertical' });
}

interface CheckboxProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  title?: string;
}

export function Checkbox({ label, onChange, ...rest }: CheckboxProps): VNode {
  // The element also fires `change` when its property is set, before the new handler is attached.
  const wanted = useRef(rest.checked);
  wanted.current = rest.checked;
  const onchange = (event: Event): void => {
    const { checked } = event.currentTarget as CheckboxElement;
    if (checked !== wanted.current) onChange(checked);
  };
  return element('checkbox', { ...rest, onchange }, label);
}

export function ProgressRing(): VNode {
  return element('progress-ring', {});
}

interface TabsProps<Value> {
  label: string;
  value: Value;
  tabs: readonly Choice<Value>[];
  onChange: (value: Value) => void;
}

/** The tab bar alone. The caller renders the selected tab's content, so that the others cost nothing. */
export function Tabs<Value extends string>({ label, value, tabs, onChange }: TabsProps<Value>): VNode {
  const move = (event: KeyboardEvent, index: number): void => {
    const steps: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
    const next = ((steps[event.key] ?? NaN) + tabs.length) % tabs.length;
    const tab = tabs[next];
    if (!tab) return;
    event.preventDefault();
    onChange(tab.value);
    ((event.currentTarget as HTMLElement).parentElement?.children[next] as HTMLElement).focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {tabs.map((tab, index) => (
        <button
          key={tab.value}
          type="button"
          role="tab"
          aria-selected={tab.value === value}
          tabIndex={tab.value === value ? 0 : -1}
          onClick={() => onChange(tab.value)}
          onKeyDown={(event) => move(event, index)}
        >
          {tab.label}
        </button>
      ))}
    </div>
  );
}
