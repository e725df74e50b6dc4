import type { Message, Model, ModelRequest } from '@countersign/core';
import { scriptedModel, type ScriptedReply } from '@countersign/loop/testing';

const REQUEST = /refund (\d+(?:\.\d+)?) on (?:order )?([A-Z]-\d{4})[\s:,.]*(.*)/is;

const say = (text: string): ScriptedReply => ({ text: `[Stand-in model] ${text}` });
const call = (name: string, input: object): ScriptedReply => ({ toolCalls: [{ name, arguments: input }] });
const isUser = (message: Message): message is Message & { role: 'user' } => message.role === 'user';

function replyTo({ messages, tools }: ModelRequest): ScriptedReply {
  const last = messages.at(-1);
  if (last?.role === 'notice') return say(last.text);
  if (last?.role === 'tool' && (last.isError || last.name === 'issue_refund')) return say(last.content);

  const [, amount, orderId, reason] = REQUEST.exec(messages.findLast(isUser)?.text ?? '') ?? [];
  if (!orderId) return say('I understand only messages such as "Refund 250 on order A-1001: it arrived broken."');
  if (!tools.some(({ name }) => name === 'issue_refund')) return say('Your role is not offered the refund tool.');
  if (last?.role !== 'tool') return call('look_up_order', { orderId });
  return call('issue_refund', { orderId, amount: Number(amount), reason: reason || 'No reason given.' });
}

/** Not a language model: it follows one pattern. It reads its place from the conversation, so it survives a restart. */
export const standInModel: Model = {
  provider: 'stand-in',
  generate: (request) => scriptedModel([replyTo]).generate(request),
};
