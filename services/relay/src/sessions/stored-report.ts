import type { SessionReport } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';

/** A report with what its program and its starter wrote masked. A mask may be longer, and the report must still parse. */
export function maskReport(report: SessionReport, masks: Masks): SessionReport {
  const { command, cwd, title, shell, running, step } = report;
  const masked = (text: string): string => masks.apply(text).slice(0, text.length);
  return {
    ...report,
    command: masks.applyToWords(command).map((word, index) => word.slice(0, command[index]?.length)),
    cwd: masked(cwd),
    title: masked(title),
    shell: shell && { ...shell, cwd: masked(shell.cwd) },
    running: running && { ...running, command: masked(running.command) },
    step: step && { ...step, text: masked(step.text) },
  };
}

/** A report as it is stored: masked, and without who is there, which only a live host can say. */
export function atRest(report: SessionReport, masks: Masks): string {
  const nobody = { controller: null, running: null, step: null, requests: [], views: [], claims: [] };
  // A program may have set these in a pause, of which nothing is stored, and they outlast it.
  const unseen = { title: '', shell: null };
  return JSON.stringify(maskReport({ ...report, ...nobody, ...unseen }, masks));
}
