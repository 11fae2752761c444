// Appends a sample a second to monitor.jsonl, beside the workspace's folder.
const { readFileSync } = require('node:fs');
const { appendFile } = require('node:fs/promises');
const path = require('node:path');
const { monitorEventLoopDelay, PerformanceObserver } = require('node:perf_hooks');
const { workspace } = require('vscode');

const RESOLUTION_MS = 5;

/** How long this thread has been ready to run while others had the cores. */
const waitedForCoreMs = () => Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6;

exports.activate = () => {
  const file = path.join(workspace.workspaceFolders[0].uri.fsPath, '..', 'monitor.jsonl');
  const delays = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  delays.enable();
  let collectionMs = 0;
  new PerformanceObserver((list) => {
    collectionMs = Math.max(collectionMs, ...list.getEntries().map(({ duration }) => duration));
  }).observe({ entryTypes: ['gc'] });
  let waited = waitedForCoreMs();
  setInterval(() => {
    const { rss, heapUsed, heapTotal } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    const sample = {
      time: Date.now(),
      rss,
      heapUsed,
      outsideHeap: rss - heapTotal,
      cpuMs: (user + system) / 1000,
      stallMs: delays.max / 1e6,
      collectionMs,
      waitedForCoreMs: -waited + (waited = waitedForCoreMs()),
    };
    delays.reset();
    collectionMs = 0;
    void appendFile(file, `${JSON.stringify(sample)}\n`);
  }, 1000);
};
