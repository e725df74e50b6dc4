import { Module, type OnModuleInit } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import Database from 'libsql';
import { DataSource } from 'typeorm';
import { settings } from '../settings.js';
import { addDemoData } from './demo-data.js';

@Module({
  imports: [
    TypeOrmModule.forRoot({
      type: 'better-sqlite3',
      // libsql has better-sqlite3's interface, and installs with nothing to compile.
      driver: Database,
      database: settings.shopFile,
      enableWAL: true,
      autoLoadEntities: true,
      synchronize: true,
    }),
  ],
})
export class DatabaseModule implements OnModuleInit {
  constructor(private readonly database: DataSource) {}

  onModuleInit(): Promise<void> {
    return addDemoData(this.database);
  }
}
