import type { JobPhase } from '../job';
import type { OneCall } from '../one-call';
import type { SourceLocation } from '../source';

/**
 * A panel's API is an interface of methods, each with one parameter or none, that the host implements and
 * the webview calls: `interface Api { page(params: { first: number }): Page }`.
 */
export type ParamsOf<Method> = Method extends (...params: infer Params) => unknown ? Params[0] : never;
export type ResultOf<Method> = Method extends (params: never) => infer Result ? Awaited<Result> : never;

export interface Progress {
  readonly message: string;
  /** From 0 to 1, where it is known. */
  readonly fraction?: number;
}

/** What a panel was asked to show. */
export interface Selection {
  /** A `CallSite.key`. */
  readonly siteKey?: string;
  /** A `Process.id`. */
  readonly process?: number;
  readonly call?: OneCall;
}

export interface JobHeading {
  readonly id: string;
  readonly name: string;
  readonly phase: JobPhase;
  /** The job ran without the probe, so there are only its stacks. */
  readonly attached?: true;
  readonly debuggerAction?: 'attach' | 'detach' | null;
}

/** The reply to a request that the page is expected to make, sent ahead to save a round trip. */
export interface Prefetched {
  readonly method: string;
  readonly params: unknown;
  readonly result: unknown;
}

/** Values that survive `JSON.stringify`, by name. */
export type Settings = readonly (readonly [string, unknown])[];

export type HostMessage =
  | { readonly type: 'settings'; readonly settings: Settings }
  | { readonly type: 'show'; readonly job: JobHeading; readonly selection: Selection | null }
  | { readonly type: 'changed'; readonly job: JobHeading; readonly prefetched: readonly Prefetched[] }
  | { readonly type: 'progress'; readonly id: number; readonly progress: Progress }
  | { readonly type: 'reply'; readonly id: number; readonly result: unknown }
  | { readonly type: 'error'; readonly id: number; readonly message: string };

export type PanelCommand =
  | 'showJob'
  | 'showBuffers'
  | 'showReductions'
  | 'showWaits'
  | 'showStacks'
  | 'showTimeline'
  | 'showWaitingTime';

export type WebviewMessage =
  | { readonly type: 'ready' }
  /** The page has handled the last `changed`, so the host may send another. */
  | { readonly type: 'settled' }
  | {
      readonly type: 'request';
      readonly id: number;
      readonly jobId: string;
      readonly method: string;
      readonly params: unknown;
    }
  | { readonly type: 'cancel'; readonly id: number }
  | { readonly type: 'setting'; readonly name: string; readonly value: unknown }
  | { readonly type: 'openSource'; readonly location: SourceLocation }
  | { readonly type: 'showPanel'; readonly command: PanelCommand; readonly selection: Selection };
