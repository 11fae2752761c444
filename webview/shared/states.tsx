import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Severity } from '../../extension/core/finding';
import type { Progress } from '../../extension/core/panels/envelope';
import type { Query } from './client';
import { Button, Icon, ProgressRing } from './toolkit';

interface EmptyStateProps {
  title: string;
  icon?: string;
  children?: ComponentChildren;
}

export function EmptyState({ title, icon = 'info', children }: EmptyStateProps): VNode {
  return (
    <div class="state" role="status">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}

export function Loading({ progress, onCancel }: { progress?: Progress; onCancel?: () => void }): VNode {
  return (
    <div class="state delayed">
      <ProgressRing />
      <ProgressText progress={progress} />
      {onCancel && <Button onClick={onCancel}>Cancel</Button>}
    </div>
  );
}

function ProgressText({ progress }: { progress?: Progress }): VNode {
  const percent = progress?.fraction === undefined ? '' : ` ${Math.floor(progress.fraction * 100)}%`;
  return <span class="muted">{(progress?.message ?? 'Loading…') + percent}</span>;
}

export function ErrorState({ message, onRetry }: { message: string; onRetry?: () => void }): VNode {
  return (
    <div class="state" role="alert">
      <Icon name="error" />
      <div>{message}</div>
      {onRetry && <Button onClick={onRetry}>Try Again</Button>}
    </div>
  );
}

interface LoadedProps<Result> {
  query: Query<Result>;
  children: (data: Result) => ComponentChildren;
}

const BUSY_AFTER_MS = 400;

/**
 * A progress indicator that renders only after a delay, since a live panel gets many quick replies a second.
 */
function Busy({
  progress,
  onCancel,
}: {
  progress: Progress | undefined;
  onCancel: () => void;
}): VNode | null {
  const [due, setDue] = useState(false);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setDue(true), BUSY_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!due) return null;
  return (
    <div class="busy">
      <ProgressRing />
      <ProgressText progress={progress} />
      <Button onClick={onCancel}>Cancel</Button>
    </div>
  );
}

/** Shows a query's answer, or its loading, cancelled or error state. */
export function Loaded<Result>({ query, children }: LoadedProps<Result>): VNode {
  const { data, error, cancelled, loading, progress, cancel, reload } = query;
  if (error !== undefined) return <ErrorState message={error} onRetry={reload} />;
  if (cancelled) {
    return (
      <EmptyState title="Cancelled" icon="circle-slash">
        <Button onClick={reload}>Try Again</Button>
      </EmptyState>
    );
  }
  if (data === undefined) return <Loading progress={progress} onCancel={cancel} />;
  return (
    <>
      {children(data)}
      {loading && <Busy progress={progress} onCancel={cancel} />}
    </>
  );
}

export function Notice({
  severity = 'info',
  children,
}: {
  severity?: Severity;
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${severity}`} role="note">
      <Icon name={severity} label={severity} />
      <div>{children}</div>
    </div>
  );
}
