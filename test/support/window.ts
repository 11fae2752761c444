// Stands in for an editor's window: starts the job that its argument describes, and waits to be killed.
import { DetachedJob } from '../../extension/launch/detached/detached-job';

void DetachedJob.start(JSON.parse(process.argv[2])).then(() => console.log('started'));
