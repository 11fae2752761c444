import * as vscode from 'vscode';
import { memoized } from '../../../core/collections';
import { UserError } from '../../../core/user-error';
import type { Job } from '../../../shell/job';
import { Panel, type Handlers } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import type { BufferApi } from '../../buffers';
import { bufferHandlers, ViewAsStore } from '../../buffers/editor';
import { titleOf } from '../describe';
import { DeviceMemory, deviceNameOf, keptOf, occasionOf, skippedNotes } from '../device-memory';
import { SnapshotStore } from '../io/snapshots';
import type { OpenClApi, OpenClSelection } from '../protocol';
import { panelHandlers } from './panel-handlers';
import type { ObjectTarget } from './row';

const NOTICE_MS = 6000;

export const storeOf = memoized(({ recording }: Job) => new SnapshotStore(recording.directory));
const deviceMemoryOf = memoized((job: Job) => new DeviceMemory(job.recording, storeOf(job)));

/** The panels that show device state: the buffer panel for buffers, and the OpenCL panel for the rest. */
export class Contents {
  readonly panel: Panel<OpenClApi, OpenClSelection>;
  private readonly buffers: Panel<BufferApi>;

  constructor(private readonly shell: Shell) {
    const choices = new ViewAsStore(shell.context.workspaceState);
    shell.own(choices);
    this.panel = new Panel(shell, {
      name: 'opencl',
      title: 'OpenCL',
      handlers: (job) => panelHandlers(job.recording, storeOf(job)),
    });
    this.buffers = new Panel(shell, {
      name: 'buffers',
      title: 'Device Memory',
      handlers: (job) => this.bufferHandlers(job, choices),
    });
  }

  /** Requests a new snapshot if the object is still alive, and shows the existing ones. */
  async show({ job, clProcess: { process, registry }, object }: ObjectTarget): Promise<void> {
    if (job.isRunning && object.alive) {
      await storeOf(job).request(process, object);
      vscode.window.setStatusBarMessage(
        "The snapshot is taken at the program's next launch or transfer.",
        NOTICE_MS,
      );
    } else if (keptOf(registry, object).length === 0) {
      throw new UserError(
        `No snapshot of this ${titleOf(object)} was taken while it lived.`,
        'Run the job again, and show its contents or watch its kernel while it runs.',
      );
    }
    if (object.kind === 'image') {
      this.panel.show({ job, process: process.id, tab: 'image', image: object.id });
      return;
    }
    this.buffers.show({ job, process: process.id, siteKey: await deviceMemoryOf(job).include(object) });
  }

  async watch(
    { job, clProcess: { process, registry }, object: kernel }: ObjectTarget,
    watched: boolean,
  ): Promise<void> {
    if (watched && !job.isRunning) {
      throw new UserError(
        'The job has ended.',
        `Run it again, or set RANKSCOPE_WATCH_KERNELS=${kernel.properties.name ?? ''} to watch from its start.`,
      );
    }
    await storeOf(job).watch(kernel.properties.name ?? '', watched);
    const bound = registry.activity.lastLaunchOf(kernel)?.arguments?.map(({ id }) => registry.get(id ?? 0));
    const buffer = bound?.find((object) => object?.kind === 'buffer');
    if (!watched || !buffer) return;
    const siteKey = await deviceMemoryOf(job).include(buffer);
    this.buffers.show({ job, process: process.id, siteKey }, { preserveFocus: true });
  }

  private bufferHandlers(job: Job, choices: ViewAsStore): Handlers<BufferApi> {
    const memory = deviceMemoryOf(job);
    // Store the choice by site key, not by line: buffers created on one line may hold different types, and
    // the host buffer of that line yet another.
    const own = (site: Parameters<ViewAsStore['get']>[0]): typeof site => ({ ...site, location: null });
    const typed = Object.assign(Object.create(choices) as ViewAsStore, {
      get(site) {
        const layout = memory.layoutAt(site.key);
        return choices.get(own(site)) ?? (layout && { kind: 'program', name: deviceNameOf(layout) });
      },
      set: (site, choice) => choices.set(own(site), choice),
    } satisfies Partial<ViewAsStore>);
    const handlers = bufferHandlers(
      this.shell,
      Object.assign(Object.create(job) as Job, { recording: memory.recording }),
      typed,
    );
    return {
      ...handlers,
      async site(choice, context) {
        await memory.update();
        const shown = await handlers.site(choice, context);
        const entry = shown && memory.entryAt(shown.siteKey, shown.process);
        if (!shown?.buffer || !entry) return shown && { ...shown, directions: [] };
        const { buffer } = shown;
        const snapshot = keptOf(entry.registry, entry.object)[buffer.position];
        const notes = skippedNotes(entry.registry, entry.object).map(
          (text) => ({ severity: 'warning', text }) as const,
        );
        const details = [snapshot ? occasionOf(entry.registry, snapshot) : '', entry.object.handleText];
        return {
          ...shown,
          directions: [],
          buffer: { ...buffer, details, notes: [...buffer.notes, ...notes] },
        };
      },
      addWatchReducer: async () => {
        await vscode.window.showInformationMessage(
          'Watch reducers follow the buffers of calls, not device memory.',
        );
        return null;
      },
    };
  }
}
