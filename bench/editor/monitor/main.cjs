// Appends a sample a second to monitor.jsonl, beside the workspace's folder.
const { appendFile } = require('node:fs/promises');
const path = require('node:path');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { workspace } = require('vscode');

const RESOLUTION_MS = 5;

exports.activate = () => {
  const file = path.join(workspace.workspaceFolders[0].uri.fsPath, '..', 'monitor.jsonl');
  const delays = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  delays.enable();
  setInterval(() => {
    const { rss, heapUsed } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    const sample = {
      time: Date.now(),
      rss,
      heapUsed,
      cpuMs: (user + system) / 1000,
      stallMs: delays.max / 1e6,
    };
    delays.reset();
    void appendFile(file, `${JSON.stringify(sample)}\n`);
  }, 1000);
};
