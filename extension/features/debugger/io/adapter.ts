import { DebugSession, Response } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import * as v from 'valibot';
import { UserError } from '../../../core/user-error';
import { attach } from './attach';
import { Client } from './client';
import { DATA_BREAKPOINT_REQUESTS } from './data-breakpoints/requests';
import { Debuggee } from './debuggee';
import { EXCEPTION_FILTERS } from './filters';
import type { DebugHost } from './host';
import { INSPECT_REQUESTS } from './inspect/requests';
import { launch } from './launch';
import { GdbError } from './mi/client';
import { ALL_STACKS_REQUESTS } from './requests/all-stacks';
import { BREAKPOINT_REQUESTS } from './requests/breakpoints';
import { CONTROL_REQUESTS } from './requests/control';
import { type Handler, parseArguments, type RequestContext, withArguments } from './requests/handler';
import { MEMORY_REQUESTS } from './requests/memory';
import { STACK_REQUESTS } from './requests/stack';
import { VARIABLE_REQUESTS } from './requests/variables';
import type { Session } from './session';

const REQUEST_FAILED = 1;

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsFunctionBreakpoints: true,
  supportsConditionalBreakpoints: true,
  supportsHitConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsDataBreakpoints: true,
  supportsEvaluateForHovers: true,
  supportsClipboardContext: true,
  supportsSetVariable: true,
  supportsSetExpression: true,
  supportsReadMemoryRequest: true,
  supportsWriteMemoryRequest: true,
  supportsExceptionInfoRequest: true,
  supportsSingleThreadExecutionRequests: true,
  exceptionBreakpointFilters: EXCEPTION_FILTERS.map(({ filter, label, description }) => ({
    filter,
    label,
    description,
    default: true,
  })),
};

/** One debug session over every rank of a job. */
export class DebugAdapter extends DebugSession {
  private readonly debuggee = new Debuggee(new Client((event) => this.sendEvent(event)));
  private readonly handlers: ReadonlyMap<string, Handler>;
  private session: Promise<Session | undefined> | undefined;
  private noteConfigured = (): void => undefined;
  private readonly configured = new Promise<void>((resolve) => (this.noteConfigured = resolve));

  constructor(private readonly host: DebugHost) {
    super();
    const startAt1 = v.nullish(v.boolean(), true);
    this.handlers = new Map(
      Object.entries<Handler>({
        ...BREAKPOINT_REQUESTS,
        ...DATA_BREAKPOINT_REQUESTS,
        ...CONTROL_REQUESTS,
        ...STACK_REQUESTS,
        ...ALL_STACKS_REQUESTS,
        ...VARIABLE_REQUESTS,
        ...MEMORY_REQUESTS,
        ...INSPECT_REQUESTS,
        initialize: withArguments(
          { linesStartAt1: startAt1, columnsStartAt1: startAt1 },
          ({ client }, args) => {
            client.lineShift = args.linesStartAt1 ? 0 : -1;
            client.firstColumn = args.columnsStartAt1 ? 1 : 0;
            return CAPABILITIES;
          },
        ),
        launch: (_, args) => this.begin(launch, args),
        attach: (_, args) => this.begin(attach, args),
        // Deferred until the breakpoint requests that the client has sent ahead have been handled.
        configurationDone: () => void this.debuggee.loaded.then(() => setImmediate(this.noteConfigured)),
        terminate: () => this.end(),
        disconnect: withArguments({ terminateDebuggee: v.nullish(v.boolean()) }, (_, args) =>
          args.terminateDebuggee ? this.end() : this.leave(),
        ),
      }),
    );
  }

  /** Handles a request. The host also calls this directly, without going through the client. */
  async ask(command: string, args: unknown, context: RequestContext = {}): Promise<unknown> {
    const handler = this.handlers.get(command);
    if (!handler) throw new UserError(`RankScope does not support the request "${command}".`, '');
    return await handler(this.debuggee, args, context);
  }

  /** Ends the job if this session launched it, and otherwise detaches from it. */
  async end(): Promise<void> {
    await (await this.session)?.end();
  }

  override dispose(): void {
    void this.leave();
  }

  /** The host decides when its process ends. */
  override shutdown(): void {
    void this.leave();
  }

  protected override dispatchRequest(request: DebugProtocol.Request): void {
    const { command } = request;
    const response: DebugProtocol.Response = new Response(request);
    this.ask(command, request.arguments).then(
      (body) => {
        response.body = body;
        this.sendResponse(response);
        if (command === 'initialize') this.debuggee.client.emit('initialized');
        if (command === 'disconnect') this.emit('disconnected');
      },
      (error: unknown) => {
        const message = (error instanceof GdbError ? error.message : this.host.explain(error)).trim();
        const showUser = command === 'launch' || command === 'attach';
        // As a variable, so that braces in the message stay text.
        const body = {
          error: { id: REQUEST_FAILED, format: '{_message}', variables: { _message: message }, showUser },
        };
        this.sendResponse(Object.assign(response, { success: false, message, body }));
      },
    );
  }

  private async leave(): Promise<void> {
    if (!(await this.session)?.outlivesClient) await this.end();
  }

  private async begin(start: typeof launch, args: unknown): Promise<void> {
    if (this.session) throw new UserError('This session already has a job.', 'Start another session.');
    const configuration = parseArguments(v.record(v.string(), v.unknown()), args);
    const starting = start(configuration, this.debuggee, this.host, this.configured);
    this.session = starting.catch(() => undefined);
    this.debuggee.loaded = this.session.then((session) => session?.loaded);
    await starting;
  }
}
