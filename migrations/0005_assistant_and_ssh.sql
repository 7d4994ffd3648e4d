CREATE TABLE "assistant_places" (
	"owner_id" text NOT NULL,
	"workspace_id" text NOT NULL,
	CONSTRAINT "assistant_places_owner_id_workspace_id_pk" PRIMARY KEY("owner_id","workspace_id")
);
--> statement-breakpoint
CREATE TABLE "conversations" (
	"id" text PRIMARY KEY NOT NULL,
	"owner_id" text NOT NULL,
	"workspace_id" text NOT NULL,
	"session_id" text,
	"sources" text[] NOT NULL,
	"sealed_title" text NOT NULL,
	"named_by" text,
	"shared" boolean NOT NULL,
	"origin" text NOT NULL,
	"mode" text NOT NULL,
	"model" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sent_requests" (
	"turn_id" text NOT NULL,
	"position" integer NOT NULL,
	"sealed" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"provider" text NOT NULL,
	"model" text NOT NULL,
	CONSTRAINT "sent_requests_turn_id_position_pk" PRIMARY KEY("turn_id","position")
);
--> statement-breakpoint
CREATE TABLE "turn_parts" (
	"turn_id" text NOT NULL,
	"position" integer NOT NULL,
	"sealed" text NOT NULL,
	CONSTRAINT "turn_parts_turn_id_position_pk" PRIMARY KEY("turn_id","position")
);
--> statement-breakpoint
CREATE TABLE "turns" (
	"id" text PRIMARY KEY NOT NULL,
	"conversation_id" text NOT NULL,
	"position" integer NOT NULL,
	"status" text NOT NULL,
	"node" text NOT NULL,
	"sealed_words" text NOT NULL,
	"sealed_attachment" text,
	"command" bigint,
	"model" text NOT NULL,
	"input_tokens" bigint,
	"output_tokens" bigint,
	"asked_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone
);
--> statement-breakpoint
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
CREATE TABLE "ssh_profiles" (
	"id" text PRIMARY KEY NOT NULL,
	"workspace_id" text NOT NULL,
	"host_id" text NOT NULL,
	"name" text NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"target" text NOT NULL,
	"user_name" text,
	"port" integer,
	"jump" text,
	"identity_file" text,
	"secret_kind" text,
	"secret" text
);
--> statement-breakpoint
ALTER TABLE "commands" ADD COLUMN "suggester_id" text;--> statement-breakpoint
ALTER TABLE "commands" ADD COLUMN "suggester_name" text;--> statement-breakpoint
ALTER TABLE "commands" ADD COLUMN "edited" boolean;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "assistant" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "assistant_places" ADD CONSTRAINT "assistant_places_owner_id_users_id_fk" FOREIGN KEY ("owner_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "assistant_places" ADD CONSTRAINT "assistant_places_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_owner_id_users_id_fk" FOREIGN KEY ("owner_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sent_requests" ADD CONSTRAINT "sent_requests_turn_id_turns_id_fk" FOREIGN KEY ("turn_id") REFERENCES "public"."turns"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "turn_parts" ADD CONSTRAINT "turn_parts_turn_id_turns_id_fk" FOREIGN KEY ("turn_id") REFERENCES "public"."turns"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "turns" ADD CONSTRAINT "turns_conversation_id_conversations_id_fk" FOREIGN KEY ("conversation_id") REFERENCES "public"."conversations"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memory_facts" ADD CONSTRAINT "memory_facts_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memory_instructions" ADD CONSTRAINT "memory_instructions_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "assistant_off" ADD CONSTRAINT "assistant_off_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "token_use" ADD CONSTRAINT "token_use_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "ssh_profiles" ADD CONSTRAINT "ssh_profiles_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "ssh_profiles" ADD CONSTRAINT "ssh_profiles_host_id_hosts_id_fk" FOREIGN KEY ("host_id") REFERENCES "public"."hosts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "conversations_owner" ON "conversations" USING btree ("owner_id","updated_at");--> statement-breakpoint
CREATE INDEX "conversations_workspace" ON "conversations" USING btree ("workspace_id","updated_at");--> statement-breakpoint
CREATE INDEX "conversations_sources" ON "conversations" USING gin ("sources");--> statement-breakpoint
CREATE UNIQUE INDEX "turns_position" ON "turns" USING btree ("conversation_id","position");--> statement-breakpoint
CREATE UNIQUE INDEX "turns_answering" ON "turns" USING btree ("conversation_id") WHERE "turns"."status" = 'answering';--> statement-breakpoint
CREATE INDEX "memory_facts_workspace" ON "memory_facts" USING btree ("workspace_id");--> statement-breakpoint
CREATE UNIQUE INDEX "ssh_profiles_name" ON "ssh_profiles" USING btree ("workspace_id",lower("name"));