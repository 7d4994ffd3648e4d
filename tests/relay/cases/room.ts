import { LISTERS, MEMBERS, OPERATORS, target } from './cast.ts';

const ops = () => ({ workspace: 'ops' });

export default {
  'host.vitals': { may: LISTERS },
  'session.activities': { may: LISTERS },
  'workspace.previews': { may: MEMBERS, hides: true, input: () => ({ ...ops(), sessions: [{ id: target }] }) },
  'workspace.layout': { may: MEMBERS, hides: true, input: ops },
  'workspace.arrange': { may: MEMBERS, hides: true, input: () => ({ ...ops(), layout: { tabs: [], active: null } }) },
  'workspace.reopen': { may: OPERATORS, hides: true, input: ops },
};
