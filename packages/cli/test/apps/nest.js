import 'reflect-metadata';
import { CountersignModule } from '@countersign/nestjs';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import tools from './list.js';

class AppModule {
  onModuleDestroy() {
    console.log('Destroyed.');
  }
}
Module({ imports: [CountersignModule.forRoot({ tools, worker: false })] })(AppModule);

export default () => NestFactory.createApplicationContext(AppModule);
