-- AlterTable
ALTER TABLE "RunUsage" ADD COLUMN     "tallies" BYTEA;

-- CreateIndex
CREATE INDEX "Proposal_logId_idx" ON "Proposal"("logId");
