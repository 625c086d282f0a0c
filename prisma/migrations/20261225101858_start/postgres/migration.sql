-- CreateTable
CREATE TABLE "Project" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "edition" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Project_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Log" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "runId" TEXT COLLATE "C" NOT NULL,
    "parentId" TEXT COLLATE "C",
    "revision" INTEGER NOT NULL DEFAULT 1,
    "edition" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deletedAt" TIMESTAMP(3),
    "name" TEXT COLLATE "C" NOT NULL,
    "format" TEXT COLLATE "C" NOT NULL,
    "task" TEXT COLLATE "C",
    "attempt" TEXT COLLATE "C",
    "agent" TEXT COLLATE "C",
    "model" TEXT COLLATE "C",
    "outcome" TEXT COLLATE "C",
    "reward" DOUBLE PRECISION,
    "example" BOOLEAN NOT NULL,
    "modelCalls" INTEGER NOT NULL,
    "toolCalls" INTEGER NOT NULL,
    "compactions" INTEGER NOT NULL,
    "peakTokens" DOUBLE PRECISION NOT NULL,
    "promptTokens" DOUBLE PRECISION NOT NULL,
    "promptSource" TEXT COLLATE "C" NOT NULL,
    "cachedTokens" DOUBLE PRECISION NOT NULL,
    "cacheHitRate" DOUBLE PRECISION,
    "cachedSource" TEXT COLLATE "C" NOT NULL,
    "cacheBreaks" INTEGER NOT NULL,
    "findings" INTEGER NOT NULL DEFAULT 0,
    "cost" DOUBLE PRECISION,
    "costSource" TEXT COLLATE "C" NOT NULL DEFAULT 'estimated',
    "sparkline" TEXT COLLATE "C" NOT NULL,
    "startedAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "tags" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "author" TEXT COLLATE "C",
    "edits" TEXT COLLATE "C",

    CONSTRAINT "Log_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LogIdentity" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "fingerprint" TEXT COLLATE "C" NOT NULL,
    "sourceKey" TEXT COLLATE "C",
    "digest" TEXT COLLATE "C" NOT NULL,
    "trail" TEXT COLLATE "C" NOT NULL,
    "detail" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "LogIdentity_pkey" PRIMARY KEY ("logId")
);

-- CreateTable
CREATE TABLE "LogPart" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "LogPart_pkey" PRIMARY KEY ("logId","name")
);

-- CreateTable
CREATE TABLE "LogPage" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "LogPage_pkey" PRIMARY KEY ("logId","position")
);

-- CreateTable
CREATE TABLE "Text" (
    "projectId" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "Text_pkey" PRIMARY KEY ("projectId","hash")
);

-- CreateTable
CREATE TABLE "Source" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "path" TEXT COLLATE "C" NOT NULL,
    "size" DOUBLE PRECISION NOT NULL,
    "sha256" TEXT COLLATE "C",
    "baseId" TEXT COLLATE "C",
    "uploadId" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Source_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SourceChunk" (
    "sourceId" TEXT COLLATE "C" NOT NULL,
    "position" DOUBLE PRECISION NOT NULL,
    "sameAs" DOUBLE PRECISION,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "SourceChunk_pkey" PRIMARY KEY ("sourceId","position")
);

-- CreateTable
CREATE TABLE "LogSource" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "sourceId" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "LogSource_pkey" PRIMARY KEY ("logId","sourceId")
);

-- CreateTable
CREATE TABLE "Grade" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "slot" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "subject" TEXT COLLATE "C" NOT NULL DEFAULT '',
    "rubric" TEXT COLLATE "C" NOT NULL DEFAULT '',
    "author" TEXT COLLATE "C" NOT NULL DEFAULT '',
    "kind" TEXT COLLATE "C" NOT NULL DEFAULT 'person',
    "body" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Grade_pkey" PRIMARY KEY ("logId","slot")
);

-- CreateTable
CREATE TABLE "Rubric" (
    "id" TEXT COLLATE "C" NOT NULL,
    "version" INTEGER NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "body" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Rubric_pkey" PRIMARY KEY ("id","version")
);

-- CreateTable
CREATE TABLE "Comment" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "body" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Comment_pkey" PRIMARY KEY ("logId","id")
);

-- CreateTable
CREATE TABLE "Queue" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "rubric" TEXT COLLATE "C" NOT NULL,
    "rubricVersion" INTEGER NOT NULL,
    "overlap" INTEGER NOT NULL,
    "filter" TEXT COLLATE "C" NOT NULL,
    "secret" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Queue_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "QueueItem" (
    "queueId" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "runId" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,
    "subject" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C",
    "versus" TEXT COLLATE "C",

    CONSTRAINT "QueueItem_pkey" PRIMARY KEY ("queueId","position")
);

-- CreateTable
CREATE TABLE "QueueTurn" (
    "queueId" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "author" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "until" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "note" TEXT COLLATE "C" NOT NULL DEFAULT '',

    CONSTRAINT "QueueTurn_pkey" PRIMARY KEY ("queueId","position","author")
);

-- CreateTable
CREATE TABLE "Job" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "kind" TEXT COLLATE "C" NOT NULL,
    "status" TEXT COLLATE "C" NOT NULL DEFAULT 'queued',
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "crashes" INTEGER NOT NULL DEFAULT 0,
    "cancelRequested" BOOLEAN NOT NULL DEFAULT false,
    "answered" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "heartbeatAt" TIMESTAMP(3),
    "finishedAt" TIMESTAMP(3),
    "input" TEXT COLLATE "C" NOT NULL,
    "progress" TEXT COLLATE "C",
    "partial" TEXT COLLATE "C",
    "result" TEXT COLLATE "C",
    "error" TEXT COLLATE "C",

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "JobEntry" (
    "jobId" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,
    "question" TEXT COLLATE "C",
    "value" BYTEA,

    CONSTRAINT "JobEntry_pkey" PRIMARY KEY ("jobId","key")
);

-- CreateTable
CREATE TABLE "Replay" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "mode" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "Replay_pkey" PRIMARY KEY ("logId","mode")
);

-- CreateTable
CREATE TABLE "Endpoint" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "baseUrl" TEXT COLLATE "C" NOT NULL,
    "model" TEXT COLLATE "C" NOT NULL,
    "profile" TEXT COLLATE "C" NOT NULL DEFAULT 'vllm',
    "tokenizer" TEXT COLLATE "C",
    "encryptedKey" TEXT COLLATE "C",
    "kind" TEXT COLLATE "C" NOT NULL DEFAULT 'openai',
    "concurrency" INTEGER NOT NULL DEFAULT 4,
    "obsDrop" BOOLEAN NOT NULL DEFAULT false,
    "lastCheck" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Endpoint_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SentPrompt" (
    "id" TEXT COLLATE "C" NOT NULL,
    "endpointId" TEXT COLLATE "C" NOT NULL,
    "sentAt" TIMESTAMP(3) NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "SentPrompt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ExactCounts" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "tokenizer" TEXT COLLATE "C" NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "ExactCounts_pkey" PRIMARY KEY ("logId")
);

-- CreateTable
CREATE TABLE "Price" (
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "model" TEXT COLLATE "C" NOT NULL,
    "since" TEXT COLLATE "C" NOT NULL,
    "input" DOUBLE PRECISION NOT NULL,
    "output" DOUBLE PRECISION NOT NULL,
    "cacheRead" DOUBLE PRECISION NOT NULL,
    "cacheWrite" DOUBLE PRECISION NOT NULL,
    "longCacheWrite" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Price_pkey" PRIMARY KEY ("projectId","model","since")
);

-- CreateTable
CREATE TABLE "LiveStream" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "format" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C",
    "received" INTEGER NOT NULL DEFAULT 0,
    "built" INTEGER NOT NULL DEFAULT 0,
    "updatedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "LiveStream_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LiveRecord" (
    "position" SERIAL NOT NULL,
    "streamId" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "LiveRecord_pkey" PRIMARY KEY ("position")
);

-- CreateTable
CREATE TABLE "Compaction" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "call" INTEGER NOT NULL,
    "lane" TEXT COLLATE "C" NOT NULL,
    "number" INTEGER NOT NULL,
    "cause" TEXT COLLATE "C" NOT NULL,
    "firstStep" INTEGER NOT NULL,
    "lastStep" INTEGER NOT NULL,
    "removedTokens" DOUBLE PRECISION NOT NULL,
    "insertedTokens" DOUBLE PRECISION NOT NULL,
    "reduction" DOUBLE PRECISION,
    "budgetUsed" DOUBLE PRECISION,
    "summary" TEXT COLLATE "C",
    "signs" TEXT COLLATE "C" NOT NULL,
    "harm" INTEGER NOT NULL,

    CONSTRAINT "Compaction_pkey" PRIMARY KEY ("logId","position")
);

-- CreateTable
CREATE TABLE "SavedView" (
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "search" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "SavedView_pkey" PRIMARY KEY ("projectId","name")
);

-- CreateTable
CREATE TABLE "SearchText" (
    "id" SERIAL NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "SearchText_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SearchEntry" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "textIds" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "SearchEntry_pkey" PRIMARY KEY ("logId")
);

-- CreateTable
CREATE TABLE "Change" (
    "id" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "author" TEXT COLLATE "C" NOT NULL,
    "action" TEXT COLLATE "C" NOT NULL,
    "title" TEXT COLLATE "C" NOT NULL,
    "edit" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Change_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Proposal" (
    "id" TEXT COLLATE "C" NOT NULL,
    "batch" TEXT COLLATE "C" NOT NULL,
    "runId" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "body" TEXT COLLATE "C" NOT NULL,
    "status" TEXT COLLATE "C" NOT NULL DEFAULT 'open',
    "settledBy" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Proposal_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "TeacherPrompt" (
    "projectId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "version" INTEGER NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "author" TEXT COLLATE "C" NOT NULL,
    "text" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "TeacherPrompt_pkey" PRIMARY KEY ("projectId","name","version")
);

-- CreateIndex
CREATE INDEX "Log_table_idx" ON "Log"("projectId", "parentId", "deletedAt", "createdAt", "id");

-- CreateIndex
CREATE INDEX "Log_runId_idx" ON "Log"("runId");

-- CreateIndex
CREATE INDEX "LogIdentity_projectId_sourceKey_idx" ON "LogIdentity"("projectId", "sourceKey");

-- CreateIndex
CREATE INDEX "LogIdentity_projectId_digest_idx" ON "LogIdentity"("projectId", "digest");

-- CreateIndex
CREATE INDEX "LogIdentity_projectId_trail_idx" ON "LogIdentity"("projectId", "trail");

-- CreateIndex
CREATE UNIQUE INDEX "LogIdentity_projectId_fingerprint_key" ON "LogIdentity"("projectId", "fingerprint");

-- CreateIndex
CREATE INDEX "Source_projectId_sha256_idx" ON "Source"("projectId", "sha256");

-- CreateIndex
CREATE INDEX "Source_projectId_path_size_idx" ON "Source"("projectId", "path", "size");

-- CreateIndex
CREATE INDEX "Source_baseId_idx" ON "Source"("baseId");

-- CreateIndex
CREATE INDEX "Source_uploadId_idx" ON "Source"("uploadId");

-- CreateIndex
CREATE INDEX "LogSource_sourceId_idx" ON "LogSource"("sourceId");

-- CreateIndex
CREATE INDEX "Grade_logId_subject_kind_author_idx" ON "Grade"("logId", "subject", "kind", "author");

-- CreateIndex
CREATE INDEX "Grade_projectId_rubric_idx" ON "Grade"("projectId", "rubric");

-- CreateIndex
CREATE INDEX "Queue_projectId_createdAt_idx" ON "Queue"("projectId", "createdAt");

-- CreateIndex
CREATE INDEX "QueueItem_logId_subject_idx" ON "QueueItem"("logId", "subject");

-- CreateIndex
CREATE INDEX "Job_status_kind_createdAt_idx" ON "Job"("status", "kind", "createdAt");

-- CreateIndex
CREATE INDEX "Job_projectId_createdAt_idx" ON "Job"("projectId", "createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Endpoint_projectId_name_key" ON "Endpoint"("projectId", "name");

-- CreateIndex
CREATE INDEX "SentPrompt_endpointId_sentAt_idx" ON "SentPrompt"("endpointId", "sentAt");

-- CreateIndex
CREATE INDEX "LiveStream_projectId_format_updatedAt_idx" ON "LiveStream"("projectId", "format", "updatedAt");

-- CreateIndex
CREATE INDEX "LiveStream_logId_idx" ON "LiveStream"("logId");

-- CreateIndex
CREATE UNIQUE INDEX "LiveStream_projectId_format_key_key" ON "LiveStream"("projectId", "format", "key");

-- CreateIndex
CREATE UNIQUE INDEX "LiveRecord_streamId_key_key" ON "LiveRecord"("streamId", "key");

-- CreateIndex
CREATE INDEX "Compaction_projectId_harm_removedTokens_logId_position_idx" ON "Compaction"("projectId", "harm", "removedTokens", "logId", "position");

-- CreateIndex
CREATE UNIQUE INDEX "SearchText_hash_key" ON "SearchText"("hash");

-- CreateIndex
CREATE INDEX "SearchEntry_projectId_logId_textIds_idx" ON "SearchEntry"("projectId", "logId", "textIds");

-- CreateIndex
CREATE INDEX "Change_logId_createdAt_idx" ON "Change"("logId", "createdAt");

-- CreateIndex
CREATE INDEX "Proposal_runId_idx" ON "Proposal"("runId");

-- CreateIndex
CREATE INDEX "Proposal_batch_idx" ON "Proposal"("batch");

-- AddForeignKey
ALTER TABLE "LogIdentity" ADD CONSTRAINT "LogIdentity_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LogPart" ADD CONSTRAINT "LogPart_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LogPage" ADD CONSTRAINT "LogPage_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "SourceChunk" ADD CONSTRAINT "SourceChunk_sourceId_fkey" FOREIGN KEY ("sourceId") REFERENCES "Source"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LogSource" ADD CONSTRAINT "LogSource_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LogSource" ADD CONSTRAINT "LogSource_sourceId_fkey" FOREIGN KEY ("sourceId") REFERENCES "Source"("id") ON DELETE RESTRICT ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Grade" ADD CONSTRAINT "Grade_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Comment" ADD CONSTRAINT "Comment_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "QueueItem" ADD CONSTRAINT "QueueItem_queueId_fkey" FOREIGN KEY ("queueId") REFERENCES "Queue"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "QueueTurn" ADD CONSTRAINT "QueueTurn_queueId_fkey" FOREIGN KEY ("queueId") REFERENCES "Queue"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "JobEntry" ADD CONSTRAINT "JobEntry_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Replay" ADD CONSTRAINT "Replay_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "SentPrompt" ADD CONSTRAINT "SentPrompt_endpointId_fkey" FOREIGN KEY ("endpointId") REFERENCES "Endpoint"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "ExactCounts" ADD CONSTRAINT "ExactCounts_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LiveStream" ADD CONSTRAINT "LiveStream_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "LiveRecord" ADD CONSTRAINT "LiveRecord_streamId_fkey" FOREIGN KEY ("streamId") REFERENCES "LiveStream"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Compaction" ADD CONSTRAINT "Compaction_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "SearchEntry" ADD CONSTRAINT "SearchEntry_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Change" ADD CONSTRAINT "Change_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Proposal" ADD CONSTRAINT "Proposal_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;
