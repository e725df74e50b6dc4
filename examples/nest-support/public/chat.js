/* global document, location */
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const print = (who, text) => document.querySelector('#log').appendChild(element('p', `${who}: ${text}`));

const { users, current } = await (await fetch('/demo/users')).json();
const sessionKey = `session of ${current?.id}`;

for (const { id, roles, tenant } of users) {
  const button = document.querySelector('#users').appendChild(element('button', `${id} (${tenant} ${roles})`));
  button.ariaPressed = String(id === current?.id);
  button.onclick = () => fetch(`/demo/sign-in/${id}`, { method: 'POST' }).then(() => location.reload());
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (rest + chunk.value).split('\n\n');
    rest = frames.pop();
    yield* frames.map((frame) => JSON.parse(frame.slice('data: '.length)));
  }
}

async function send(message) {
  print('You', message);
  const response = await fetch('/chat', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ message, sessionId: sessionStorage.getItem(sessionKey) }),
  });
  if (!response.ok) throw new Error((await response.json()).message);
  let reply;
  const show = {
    'run.started': ({ sessionId }) => sessionStorage.setItem(sessionKey, sessionId),
    'text.delta': ({ text }) => (reply ??= print('Model', '')).append(text),
    'model.replied': () => (reply = undefined),
    'call.proposed': (call) => print('Call', `${call.name} ${call.arguments}`),
    'approval.requested': ({ approval }) => print('Waiting for a manager', approval.summary),
    error: (error) => print('Error', error.message),
  };
  for await (const event of eventsOf(response)) show[event.type]?.(event);
}

async function showEarlier(sessionId) {
  const response = await fetch(`/chat/${sessionId}`);
  if (!response.ok) return sessionStorage.removeItem(sessionKey);
  for (const { kind, payload } of await response.json()) {
    if (payload.text) print(kind === 'user' ? 'You' : 'Model', payload.text);
  }
}

document.querySelector('form').onsubmit = (event) => {
  event.preventDefault();
  send(document.querySelector('#message').value).catch((error) => print('Error', error.message));
};
if (sessionStorage.getItem(sessionKey)) await showEarlier(sessionStorage.getItem(sessionKey));
