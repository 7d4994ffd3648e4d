import type { Component } from 'svelte';
import { loadReviewPage, loadRoomPage, loadSessionPage } from '../session/load.ts';
import type { IconName } from '../ui/Icon.svelte';

interface Page {
  path: string;
  label: string;
  icon: IconName;
  load: () => Promise<{ default: Component }>;
  /** The sidebar's list leaves it out. The command palette has every page. */
  unlisted?: true;
}

// oxfmt-ignore
export const PAGES: Page[] = [
  { path: '/', label: 'Sessions', icon: 'terminal', load: () => import('../pages/SessionsPage.svelte') },
  { path: '/approvals', label: 'Approvals', icon: 'check', load: () => import('../agents/ApprovalsPage.svelte') },
  { path: '/recordings', label: 'Recordings', icon: 'recording', load: () => import('../recordings/RecordingsPage.svelte') },
  { path: '/commands', label: 'Commands', icon: 'list', load: () => import('../recordings/CommandsPage.svelte') },
  { path: '/search', label: 'Search', icon: 'find', load: () => import('../recordings/SearchPage.svelte') },
  { path: '/agents', label: 'Agents', icon: 'agent', load: () => import('../agents/AgentsPage.svelte') },
  { path: '/assistant', label: 'Assistant', icon: 'chat', load: () => import('../provider/AssistantPage.svelte') },
  { path: '/hosts', label: 'Hosts', icon: 'host', load: () => import('../pages/HostsPage.svelte') },
  { path: '/ssh', label: 'SSH', icon: 'link', load: () => import('../ssh/SshPage.svelte') },
  { path: '/workspaces', label: 'Workspaces', icon: 'workspace', load: () => import('../pages/WorkspacesPage.svelte') },
  { path: '/users', label: 'Users', icon: 'users', load: () => import('../pages/UsersPage.svelte') },
  { path: '/notifications', label: 'Notifications', icon: 'bell', load: () => import('../notifications/NotificationsPage.svelte') },
  { path: '/tokens', label: 'Tokens', icon: 'key', load: () => import('../pages/TokensPage.svelte') },
  { path: '/audit', label: 'Audit log', icon: 'audit', load: () => import('../pages/AuditPage.svelte') },
  { path: '/account', label: 'Account', icon: 'person', load: () => import('../pages/AccountPage.svelte'), unlisted: true },
];

/** The pages at `/KIND/ID`, by kind. */
export const PAGES_OF_ONE = new Map<string, () => Promise<{ default: Component<{ id: string }> }>>([
  ['s', loadSessionPage],
  ['review', loadReviewPage],
  ['w', loadRoomPage],
  ['chat', () => import('../assistant/ChatPage.svelte')],
  ['files', () => import('../files/FilesPage.svelte')],
  ['memory', () => import('../memory/MemoryPage.svelte')],
  ['notes', () => import('../notes/NotesPage.svelte')],
]);
