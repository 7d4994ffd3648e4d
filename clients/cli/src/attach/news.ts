import { canDecide, describeAdmission, describeLoan, describeRecordingState, shutOut } from '@ptyline/client';
import type { Actor, Session } from '@ptyline/protocol';
import type { MenuKey } from './keyboard.ts';
import { nameOf } from './layout.ts';

export interface Listener {
  me: Actor;
  view: string;
  key: MenuKey | null;
  readOnly: boolean;
}

/** What a change in a session means to one view's person, if anything. `before` is null on attaching. */
export function newsOf(
  before: Session | null,
  session: Session,
  listener: Listener,
): { text: string; bell?: true } | null {
  const { me, view, key } = listener;
  const { controller, requests, warning } = session;
  const [had, has] = [before?.controller?.view === view, controller?.view === view];
  const asks = (state: Session): boolean => state.requests.some(({ id }) => id === me.id);
  const holder = !controller
    ? 'Nobody has control.'
    : controller.id === me.id
      ? 'You have control from somewhere else.'
      : `${nameOf(controller)} has control.`;
  const loan = describeLoan(session, me);
  // A person asks the holder. An agent asks whoever can decide, since the lease may be free, and a guest cannot.
  const isNew = ({ id, kind }: Actor): boolean => {
    const known = before?.requests.some((request) => request.id === id);
    const anyone = kind === 'agent' || controller?.byLink;
    return anyone ? id !== me.id && !known && canDecide(session, me) : has && (!had || !known);
  };
  const newcomer = requests.find(isNew);

  if (!session.alive) return null;
  if (newcomer)
    return { text: `${nameOf(newcomer)} asks for control. ${howToAnswer(key, 'lease grant|deny')}`, bell: true };
  const knocking = session.waiting?.find(({ id }) => !before?.waiting?.some((guest) => guest.id === id));
  if (knocking)
    return { text: `${nameOf(knocking)} waits to be admitted. ${howToAnswer(key, 'admit WHO')}`, bell: true };
  if (before && before.invitation?.admission !== session.invitation?.admission)
    return {
      text: describeAdmission(session) ?? `You are admitted. ${holder}${howToGetIn(session, listener)}`,
      bell: true,
    };
  if (loan && controller?.id !== before?.controller?.id) return { text: loan };
  if (had && !has) return { text: `${holder} You are watching.`, bell: true };
  if (before?.controller?.kind === 'agent' && has) {
    if (session.takenOver.length === 0) return { text: 'You have control again.' };
    return { text: `You took over from ${shutOut(session)}.${key ? ` ${key.label} then b hands back.` : ''}` };
  }
  if (before && !had && has) return { text: 'You have control.', bell: true };
  if (!before && !has)
    return {
      text: `You are watching. ${holder}${controller || session.invitation ? howToGetIn(session, listener) : ''}`,
    };
  if (before && asks(before) !== asks(session))
    return {
      text: asks(session)
        ? `You have asked ${controller ? nameOf(controller) : 'someone'} for control.`
        : `Your request was not granted. ${holder}`,
    };
  const arrival = session.views.find(
    ({ actor }) => actor.kind === 'guest' && !before?.views.some((each) => each.actor.id === actor.id),
  );
  // From another node, a guest's knock comes before their view, and must stay on show.
  const waits = session.waiting?.some(({ id }) => id === arrival?.actor.id);
  if (arrival && !waits && session.can.manage) return { text: `${nameOf(arrival.actor)} is watching.` };
  return warning && warning !== before?.warning ? { text: warning } : null;
}

/** On attaching, only that a session is not recorded goes without saying. */
export function recordingNewsOf(before: Session | null, session: Session): string | null {
  return session.alive && session.recording !== (before?.recording ?? 'off') ? describeRecordingState(session) : null;
}

export function howToAnswer(key: MenuKey | null, command: string): string {
  return key ? `${key.label} to answer.` : `Answer with: ptyline ${command}`;
}

export function howToGetIn(session: Session | null, { key, readOnly }: Listener): string {
  const barred = session && describeAdmission(session);
  if (barred) return ` ${barred}`;
  if (readOnly || !session?.can.control) return '';
  if (session.invitation) return key ? ` ${key.label} then r asks for it.` : '';
  if (session.controller?.byLink && session.can.manage)
    return key ? ` ${key.label} then t takes it back.` : ' Take it back with: ptyline lease take --force';
  if (session.controller?.kind === 'agent')
    return key ? ` ${key.label} then t takes over.` : ' Take over with: ptyline lease take';
  return key ? ` ${key.label} then r asks for it.` : ' Ask for it with: ptyline lease request';
}
