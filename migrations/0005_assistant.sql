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
CREATE TABLE "assistant_off" (
	"workspace_id" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "model_provider" (
	"only_row" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"provider" text NOT NULL,
	"url" text NOT NULL,
	"model" text,
	"context" integer NOT NULL,
	"sealed_key" text
);
--> statement-breakpoint
CREATE TABLE "token_use" (
	"user_id" text NOT NULL,
	"day" date NOT NULL,
	"model" text NOT NULL,
	"requests" bigint NOT NULL,
	"input" bigint NOT NULL,
	"output" bigint NOT NULL,
	"uncounted" bigint NOT NULL,
	CONSTRAINT "token_use_user_id_day_model_pk" PRIMARY KEY("user_id","day","model")
);
--> statement-breakpoint
ALTER TABLE "memory_facts" ADD CONSTRAINT "memory_facts_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memory_instructions" ADD CONSTRAINT "memory_instructions_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "assistant_off" ADD CONSTRAINT "assistant_off_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "token_use" ADD CONSTRAINT "token_use_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "memory_facts_workspace" ON "memory_facts" USING btree ("workspace_id");