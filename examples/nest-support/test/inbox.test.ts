import { afterEach, beforeEach, expect, it } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { describeBrowser, launchBrowser } from '../../../test/support/browser.js';
import { AppProcess } from './app-process.js';

const SUMMARY = /Refund 250 on order A-1001/;

describeBrowser('nest-support in a browser', () => {
  let app: AppProcess;
  let browser: Browser | undefined;

  beforeEach(async () => {
    app = new AppProcess();
    browser = await launchBrowser();
    await app.start();
  }, 60_000);
  afterEach(() => Promise.all([browser?.close(), app.remove()]));

  async function signIn(user: string): Promise<Page> {
    const page = await browser!.newPage({ viewport: { width: 1200, height: 800 } });
    await page.goto(app.url);
    await page.getByRole('button', { name: user }).click();
    await page.getByRole('button', { name: user, pressed: true }).waitFor();
    return page;
  }

  async function openInbox(user: string): Promise<Page> {
    const page = await signIn(user);
    await page.getByRole('link', { name: 'inbox' }).click();
    return page;
  }

  it('pays 180 once, when a manager lowers a refund of 250 that has waited through a restart', async () => {
    const chat = await signIn('sam');
    await chat.getByRole('button', { name: 'Send' }).click();
    await chat.getByText('Waiting for a manager').waitFor();
    const sessionId = await chat.evaluate<string>('sessionStorage.getItem("session of sam")');
    expect(app.ledger()).toEqual([]);

    await app.stop('SIGKILL');
    await app.start();

    const outsider = await openInbox('marco');
    await outsider.getByText('Nothing is waiting').first().waitFor();
    expect(await outsider.getByText(/A-1001/).count()).toBe(0);

    const inbox = await openInbox('maria');
    await inbox
      .getByRole('link', { name: SUMMARY })
      .or(inbox.getByRole('button', { name: SUMMARY }))
      .click();
    await inbox.getByLabel(/amount/i).fill('180');
    if (process.env.COUNTERSIGN_SCREENSHOT) await inbox.screenshot({ path: process.env.COUNTERSIGN_SCREENSHOT });
    expect(app.ledger()).toEqual([]);
    await inbox.getByRole('button', { name: /^Approve/ }).click();

    expect(await app.replyIn('sam', sessionId)).toContain('changed amount from 250 to 180');
    expect(app.output).not.toContain('ERROR');
    await app.stop('SIGTERM');
    expect(app.ledger()).toEqual([{ tenant: 'north', orderId: 'A-1001', amount: 180, issuedBy: 'sam' }]);
  }, 120_000);
});
