CREATE TABLE "memory_facts" (
	"id" text PRIMARY KEY NOT NULL,
	"workspace_id" text NOT NULL,
	"text" text NOT NULL,
	"version" bigint NOT NULL,
	"status" text NOT NULL,
	"added_by" text NOT NULL,
	"added_at" timestamp (3) with time zone NOT NULL,
	"kept" text,
	"edited" text
);
--> statement-breakpoint
CREATE TABLE "memory_instructions" (
	"workspace_id" text PRIMARY KEY NOT NULL,
	"text" text NOT NULL,
	"version" bigint NOT NULL,
	"edited" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "memory_facts" ADD CONSTRAINT "memory_facts_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memory_instructions" ADD CONSTRAINT "memory_instructions_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "memory_facts_workspace" ON "memory_facts" USING btree ("workspace_id");