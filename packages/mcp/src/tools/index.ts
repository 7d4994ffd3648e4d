import type { Tool } from '../tool.ts';
import { typingTools } from './typing.ts';
import { fileTools } from './files.ts';
import { methodTools } from './methods.ts';
import { notesTools } from './notes.ts';
import { notifyTool } from './notify.ts';
import { runTools } from './runs.ts';
import { screenTools } from './screen.ts';
import { sessionTools } from './sessions.ts';

export const TOOLS: Tool[] = [
  ...sessionTools,
  ...runTools,
  ...screenTools,
  ...typingTools,
  ...fileTools,
  ...notesTools,
  notifyTool,
  ...methodTools,
];
