import type { ServerResponse } from 'node:http';
import { CountersignError, type SessionRow } from '@countersign/core';
import { ToolRuntime } from '@countersign/nestjs';
import { Body, Controller, Get, Logger, NotFoundException, Param, Post, Res, UseGuards } from '@nestjs/common';
import { ApiBearerAuth, ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { IsOptional, Length, Matches } from 'class-validator';
import { CurrentUser } from '../auth/current-user.decorator.js';
import { JwtAuthGuard } from '../auth/jwt-auth.guard.js';
import { User } from '../auth/user.entity.js';
import { principalOf } from './principal.js';

export class MessageDto {
  @ApiProperty() @Length(1, 2000) message!: string;
  @ApiPropertyOptional() @IsOptional() @Matches(/^[\w:-]{1,128}$/) sessionId?: string;
}

@Controller('chat')
@ApiBearerAuth()
@UseGuards(JwtAuthGuard)
export class ChatController {
  private readonly logger = new Logger(ChatController.name);

  constructor(private readonly runtime: ToolRuntime) {}

  /** Streams the run as server-sent events. It ends when the model has answered, or when a call waits. */
  @Post()
  async send(@Body() body: MessageDto, @CurrentUser() user: User, @Res() response: ServerResponse): Promise<void> {
    const sessionId = body.sessionId ?? undefined;
    // Checked first, because a status cannot be sent once the stream has begun.
    if (sessionId) await this.rowsOf(sessionId, user);
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    const write = (event: object): boolean => response.write(`data: ${JSON.stringify(event)}\n\n`);
    try {
      for await (const event of this.runtime.stream({ input: body.message, principal: principalOf(user), sessionId })) {
        if (response.destroyed) break;
        write(event);
      }
    } catch (error) {
      this.logger.error(error);
      write({ type: 'error', message: 'The run failed. The server log says why.' });
    }
    response.end();
  }

  /** The conversation so far, with whatever the worker has added since a decision. */
  @Get(':sessionId')
  read(@Param('sessionId') sessionId: string, @CurrentUser() user: User): Promise<SessionRow[]> {
    return this.rowsOf(sessionId, user);
  }

  private async rowsOf(sessionId: string, user: User): Promise<SessionRow[]> {
    try {
      const { rows } = await this.runtime.session(sessionId, { for: principalOf(user) });
      return rows.filter(({ kind }) => kind !== 'system');
    } catch (error) {
      const isMissing = error instanceof CountersignError && ['not_found', 'invalid_request'].includes(error.code);
      throw isMissing ? new NotFoundException('You have no such conversation.') : error;
    }
  }
}
