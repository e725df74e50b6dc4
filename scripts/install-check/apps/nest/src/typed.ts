import { Tool } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { IsArray } from 'class-validator';

export class ArchiveDto {
  @IsArray() ids!: number[];
}

export class Archive {
  @Tool({ description: 'Archive orders.' })
  archive({ ids }: ArchiveDto): number {
    return ids.length;
  }
}

export default () => createRuntime({ tools: [new Archive()] });
