import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { isRunning, waitFor } from '../support/machine.ts';

const relays = (scene) => scene.relays.map(({ name }) => name);
const hosts = (scene) => scene.hosts.map(({ name }) => name);
const links = (scene) => [...scene.links.keys()];
const serviceOf = (scene, target) => scene.services.find(({ name }) => name === target);

export const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

/** A backend may end by itself at any moment. */
function signalAll(pids, signal) {
  for (const pid of pids)
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
}

/** The postmaster stops first, so that it forks nothing more. */
function freezePostgres({ pid }) {
  process.kill(pid, 'SIGSTOP');
  const pids = [...childrenOf(pid), pid];
  signalAll(pids, 'SIGSTOP');
  return pids;
}

/** With a limit of 0, every write to a file fails, as on a full disk. */
function limitFiles(pids, bytes) {
  for (const pid of pids.filter(isRunning)) execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`]);
}

const ending = (targets, signal) => ({
  targets,
  async inject(scene, { target }) {
    await serviceOf(scene, target).end(signal);
    return () => serviceOf(scene, target).start();
  },
});

const freezing = (targets) => ({
  targets,
  inject(scene, { target }) {
    serviceOf(scene, target).signal('SIGSTOP');
    return () => serviceOf(scene, target).signal('SIGCONT');
  },
});

const stepping = (targets) => ({
  targets,
  part: 'clock',
  inject(scene, { target, step }) {
    serviceOf(scene, target).shiftClock(step);
    return () => serviceOf(scene, target).shiftClock(0);
  },
});

/**
 * Each kind of fault: what it may hit, and how. `inject` gives the way to undo it. Faults overlap on one target only if
 * they hit different `part`s of it.
 */
export const FAULTS = {
  'kill relay': ending(relays, 'SIGKILL'),
  'drain relay': ending(relays, 'SIGTERM'),
  'freeze relay': freezing(relays),
  'step relay clock': stepping(relays),
  'kill host': ending(hosts, 'SIGKILL'),
  'freeze host': freezing(hosts),
  'step host clock': stepping(hosts),
  'fill disk': {
    targets: hosts,
    /** With `crash`, the host is killed meanwhile, and so loses what it had only in memory. */
    async inject(scene, { target, crash }) {
      const host = serviceOf(scene, target);
      const sessions = scene.sessions.filter((session) => session.host === host);
      const pids = () => [host.pid, ...sessions.map(({ holder }) => holder)];
      limitFiles(pids(), 0);
      writeFileSync(sessions.find(({ kind }) => kind === 'desk').path('burst'), '');
      return async () => {
        if (crash) await host.end('SIGKILL');
        limitFiles(pids(), 'unlimited');
        if (crash) await host.start();
      };
    },
  },
  'kill postgres': {
    targets: () => ['postgres'],
    async inject({ nodes: { postgres } }) {
      const pids = freezePostgres(postgres);
      signalAll(pids, 'SIGKILL');
      await waitFor('Postgres to die', () => !pids.some(isRunning) && !existsSync(`/proc/${postgres.pid}`));
      return () => postgres.resume();
    },
  },
  'freeze postgres': {
    targets: () => ['postgres'],
    inject({ nodes: { postgres } }) {
      const pids = freezePostgres(postgres);
      return () => signalAll(pids, 'SIGCONT');
    },
  },
  'kill redis': {
    targets: () => ['redis'],
    async inject({ nodes: { redis } }) {
      await redis.kill();
      return () => redis.resume();
    },
  },
  'freeze redis': {
    targets: () => ['redis'],
    inject({ nodes: { redis } }) {
      redis.freeze();
      return () => redis.thaw();
    },
  },
  /** What was under way is lost with it. */
  'cut link': {
    targets: links,
    inject(scene, { target }) {
      const link = scene.links.get(target);
      link.stall();
      return () => (link.cut(), link.resume());
    },
  },
  /** What was under way arrives late. */
  'stall link': {
    targets: links,
    inject(scene, { target }) {
      scene.links.get(target).stall();
      return () => scene.links.get(target).resume();
    },
  },
  /** Its connections stay silent for good, unless there is to be a `reset`. Later ones work. */
  'black-hole link': {
    targets: links,
    inject(scene, { target, reset }) {
      const link = scene.links.get(target);
      link.stall();
      return () => (reset ? link.cut() : link.strand(), link.resume());
    },
  },
};
