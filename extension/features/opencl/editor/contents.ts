import * as vscode from 'vscode';
import { memoized } from '../../../core/collections';
import type { Process } from '../../../core/job';
import { withoutLinks } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import { formatSeconds } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import { LastingWatches } from '../../../shell/lasting-watches';
import { Panel, type Handlers } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import type { BufferApi } from '../../buffers';
import { bufferHandlers, ViewAsStore } from '../../buffers/editor';
import { titleOf } from '../describe';
import { DeviceMemory, deviceNameOf, keptOf, occasionOf, skippedNotes, timeOf } from '../device-memory';
import { SnapshotStore } from '../io/snapshots';
import type { OpenClObject } from '../object';
import { openClProcessesOf } from '../processes';
import type { OpenClApi, OpenClSelection } from '../protocol';
import { panelHandlers } from './panel-handlers';
import type { ObjectTarget } from './row';

const NOTICE_MS = 6000;

const storeOf = memoized(({ recording }: Job) => new SnapshotStore(recording.directory));

/** The panels that show device state: the buffer panel for buffers, and the OpenCL panel for the rest. */
export class Contents {
  readonly panel: Panel<OpenClApi, OpenClSelection>;
  /** By kernel name. */
  readonly watches: LastingWatches;
  private readonly buffers: Panel<BufferApi>;
  private readonly deviceMemoryOf = memoized(
    (job: Job) =>
      new DeviceMemory(job.recording, {
        read: (...range) => storeOf(job).read(...range),
        isWatched: (kernel) => this.watches.has(kernel),
        watch: (kernel, watched) => this.watches.set(kernel, watched),
      }),
  );

  constructor(private readonly shell: Shell) {
    const choices = new ViewAsStore(shell.context.workspaceState);
    this.watches = new LastingWatches(shell, {
      stateKey: 'watched kernels',
      apply: (job, kernel, watched) => storeOf(job).watch(kernel, watched),
      async nameIn({ recording }, kernel) {
        const clProcesses = await openClProcessesOf(recording);
        const isLaunched = clProcesses.some(({ registry }) => registry.activity.launchedKernels.has(kernel));
        return isLaunched ? `The kernel ${kernel}` : undefined;
      },
    });
    shell.own(
      choices,
      this.watches.onDidChange(() => this.buffers.changed()),
    );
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
      await requestSnapshot(job, process, object);
    } else if (keptOf(registry, object).length === 0) {
      throw new UserError(
        `No snapshot of this ${titleOf(object)} was taken while it lived.`,
        'Watch a kernel that uses it, and run the job again.',
      );
    }
    if (object.kind === 'image') {
      this.panel.show({ job, process: process.id, tab: 'image', image: object.id });
      return;
    }
    this.buffers.show({ job, process: process.id, siteKey: await this.deviceMemoryOf(job).include(object) });
  }

  async watch(
    { job, clProcess: { process, registry }, object: kernel }: ObjectTarget,
    watched: boolean,
  ): Promise<void> {
    const name = kernel.properties.name ?? '';
    await this.watches.set(name, watched);
    if (watched && !job.isRunning) {
      void vscode.window.showInformationMessage(
        withoutLinks(`The next run takes snapshots at each launch of ${name}.`),
      );
      return;
    }
    const bound = registry.activity.lastLaunchOf(kernel)?.arguments?.map(({ id }) => registry.get(id ?? 0));
    const buffer = bound?.find((object) => object?.kind === 'buffer');
    if (!watched || !buffer) return;
    const siteKey = await this.deviceMemoryOf(job).include(buffer);
    this.buffers.show({ job, process: process.id, siteKey }, { preserveFocus: true });
  }

  private bufferHandlers(job: Job, choices: ViewAsStore): Handlers<BufferApi> {
    const memory = this.deviceMemoryOf(job);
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
        if (!shown || !entry) return shown;
        const { registry, object, process } = entry;
        const site = { ...shown, directions: [], device: { isAlive: object.alive } };
        const { buffer } = shown;
        const snapshot = buffer && keptOf(registry, object)[buffer.position];
        if (!buffer || !snapshot) return site;
        const notes = skippedNotes(registry, object).map((text) => ({ severity: 'warning', text }) as const);
        const details = [
          occasionOf(registry, snapshot),
          `at ${formatSeconds(timeOf(job.recording, { process, registry }, snapshot))}`,
          object.alive ? object.handleText : `${object.handleText}, since released`,
        ];
        return { ...site, buffer: { ...buffer, details, notes: [...buffer.notes, ...notes] } };
      },
      async snapshot({ siteKey, process }) {
        const entry = memory.entryAt(siteKey, process);
        if (entry) await requestSnapshot(job, entry.process, entry.object);
        return null;
      },
    };
  }
}

async function requestSnapshot(job: Job, process: Process, object: OpenClObject): Promise<void> {
  await storeOf(job).request(process, object);
  vscode.window.setStatusBarMessage(
    "The snapshot is taken at the program's next launch or transfer.",
    NOTICE_MS,
  );
}
