import { exercise } from './exercise';

it('pays the edited refund once, for the tenant that asked', async () => {
  expect(await exercise()).toEqual(['180 by north']);
}, 50_000);
