import type { RunResult, RuntimeEvent } from '@countersign/loop';
import { readPlan } from '@countersign/toolkits';

const MAX_LINE_CHARS = 240;
// A terminal obeys these: they could erase or reorder the line that someone is deciding on.
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const escape = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
const brief = (text: string): string =>
  text.length > MAX_LINE_CHARS ? `${text.slice(0, MAX_LINE_CHARS)}… (${text.length} characters)` : text;

export function print(label: string, text: string): void {
  console.log(label.padEnd(10) + text.replace(CONTROLS, escape));
}

export function printEvent(event: RuntimeEvent): void {
  if (event.type === 'model.replied' && event.text) print('model', event.text);
  if (event.type === 'call.proposed') print('call', `${event.name} ${brief(event.arguments)}`);
  if (event.type === 'call.delegated') print('child', `The ${event.agent} works in a session of its own.`);
  if (event.type === 'call.finished') print('result', brief(event.result.content));
}

export function printRun({ session, approvals, status }: RunResult): void {
  for (const { step, status } of readPlan<string>(session)?.steps ?? []) print('plan', `${step}: ${status}`);
  // Whole, however long: it is what the controller approves.
  for (const { tool, input } of approvals) print('request', `${tool} ${JSON.stringify(input)}`);
  print('status', status === 'waiting' ? 'waiting. Start again with "approve" or "reject".' : status);
}
