import { DebugSession, ExitedEvent, TerminatedEvent } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Job as Run } from '../../job/job';

const LAUNCH_FAILED = 1;

/** Ties a job to a debug session, which gives it F5, `preLaunchTask`, and the toolbar's Stop and Restart. */
export class LaunchAdapter extends DebugSession {
  private started: Promise<Run | undefined> | undefined;

  constructor(
    private readonly startJob: () => Promise<Run>,
    private readonly explain: (error: unknown) => string,
  ) {
    super();
  }

  protected override initializeRequest(response: DebugProtocol.InitializeResponse): void {
    response.body = {};
    this.sendResponse(response);
  }

  protected override launchRequest(response: DebugProtocol.LaunchResponse): void {
    this.started = this.startJob().then(
      (run) => {
        this.sendResponse(response);
        void run.ended.then(({ exitCode }) => {
          this.sendEvent(new ExitedEvent(exitCode));
          this.sendEvent(new TerminatedEvent());
        });
        return run;
      },
      (error: unknown) => {
        const variables = { _message: this.explain(error) };
        this.sendErrorResponse(response, {
          id: LAUNCH_FAILED,
          format: '{_message}',
          variables,
          showUser: true,
        });
        return undefined;
      },
    );
  }

  protected override threadsRequest(response: DebugProtocol.ThreadsResponse): void {
    response.body = { threads: [] };
    this.sendResponse(response);
  }

  protected override disconnectRequest(response: DebugProtocol.DisconnectResponse): void {
    void Promise.resolve(this.started)
      .then((run) => run?.stop())
      .then(() => this.sendResponse(response));
  }
}
