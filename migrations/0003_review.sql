CREATE TABLE "errands" (
	"id" text PRIMARY KEY NOT NULL,
	"host_id" text,
	"sealed_order" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "discarded" (
	"session_id" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "lapses" (
	"subject_id" text NOT NULL,
	"began" bigint NOT NULL,
	"ended" bigint,
	CONSTRAINT "lapses_subject_id_began_pk" PRIMARY KEY("subject_id","began")
);
--> statement-breakpoint
CREATE TABLE "chunks" (
	"recording_id" text NOT NULL,
	"seq" integer NOT NULL,
	"open" boolean NOT NULL,
	"cursor" bigint NOT NULL,
	"offset" bigint NOT NULL,
	"time" bigint NOT NULL,
	"end_cursor" bigint NOT NULL,
	"end_offset" bigint NOT NULL,
	"end_time" bigint NOT NULL,
	"cols" integer NOT NULL,
	"rows" integer NOT NULL,
	"keyframe" "bytea",
	"data" "bytea" NOT NULL,
	"gaps" text,
	"stored_bytes" integer NOT NULL,
	"mac" "bytea" NOT NULL,
	CONSTRAINT "chunks_recording_id_seq_pk" PRIMARY KEY("recording_id","seq")
);
--> statement-breakpoint
CREATE TABLE "commands" (
	"session_id" text NOT NULL,
	"cursor" bigint NOT NULL,
	"offset" bigint NOT NULL,
	"started_at" timestamp (3) with time zone NOT NULL,
	"command" text NOT NULL,
	"cwd" text NOT NULL,
	"withheld" boolean DEFAULT false NOT NULL,
	"actor_id" text NOT NULL,
	"actor_name" text NOT NULL,
	"actor_kind" text NOT NULL,
	"run_id" text,
	"end_cursor" bigint,
	"end_offset" bigint,
	"ended_at" timestamp (3) with time zone,
	"exit_code" integer,
	"start_row" bigint,
	"end_row" bigint,
	CONSTRAINT "commands_session_id_cursor_pk" PRIMARY KEY("session_id","cursor")
);
--> statement-breakpoint
CREATE TABLE "recordings" (
	"id" text PRIMARY KEY NOT NULL,
	"cursor" bigint NOT NULL,
	"offset" bigint NOT NULL,
	"time" bigint NOT NULL,
	"end_cursor" bigint NOT NULL,
	"end_offset" bigint NOT NULL,
	"end_time" bigint NOT NULL,
	"complete" boolean DEFAULT false NOT NULL,
	"exit_code" integer,
	"signal" text,
	"chunks" integer DEFAULT 0 NOT NULL,
	"stored_bytes" bigint DEFAULT 0 NOT NULL,
	"generation" integer DEFAULT 0 NOT NULL,
	"sum" "bytea" NOT NULL,
	"seal" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "passages" (
	"recording_id" text NOT NULL,
	"seq" integer NOT NULL,
	"line" integer NOT NULL,
	"showing" boolean NOT NULL,
	"shelf" text NOT NULL,
	"cursor" bigint NOT NULL,
	"time" bigint NOT NULL,
	"end_cursor" bigint NOT NULL,
	"end_time" bigint NOT NULL,
	"body" text NOT NULL,
	"layout" "bytea" NOT NULL,
	CONSTRAINT "passages_recording_id_seq_line_pk" PRIMARY KEY("recording_id","seq","line")
);
--> statement-breakpoint
CREATE TABLE "shelves" (
	"id" text PRIMARY KEY NOT NULL,
	"recording_id" text NOT NULL,
	"number" integer NOT NULL,
	"cursor" bigint NOT NULL,
	"time" bigint NOT NULL,
	"end_cursor" bigint NOT NULL,
	"end_time" bigint NOT NULL,
	"characters" integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "host_id" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "audit" ADD COLUMN "erasure" "bytea";--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "sealed_cwd" text;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "name" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "floor_cursor" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "floor_offset" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "floor_time" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "floor_row" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "record" boolean DEFAULT true NOT NULL;--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "retention_days" integer;--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "sealed_patterns" text;--> statement-breakpoint
ALTER TABLE "errands" ADD CONSTRAINT "errands_host_id_hosts_id_fk" FOREIGN KEY ("host_id") REFERENCES "public"."hosts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "discarded" ADD CONSTRAINT "discarded_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "chunks" ADD CONSTRAINT "chunks_recording_id_recordings_id_fk" FOREIGN KEY ("recording_id") REFERENCES "public"."recordings"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "commands" ADD CONSTRAINT "commands_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "recordings" ADD CONSTRAINT "recordings_id_sessions_id_fk" FOREIGN KEY ("id") REFERENCES "public"."sessions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "passages" ADD CONSTRAINT "passages_chunk" FOREIGN KEY ("recording_id","seq") REFERENCES "public"."chunks"("recording_id","seq") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "shelves" ADD CONSTRAINT "shelves_recording_id_recordings_id_fk" FOREIGN KEY ("recording_id") REFERENCES "public"."recordings"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "chunks_end" ON "chunks" USING btree ("recording_id","end_cursor");--> statement-breakpoint
CREATE INDEX "chunks_keyframes" ON "chunks" USING btree ("recording_id","seq") WHERE "chunks"."keyframe" is not null;--> statement-breakpoint
CREATE INDEX "chunks_gaps" ON "chunks" USING btree ("recording_id","seq") WHERE "chunks"."gaps" is not null;--> statement-breakpoint
CREATE INDEX "commands_session" ON "commands" USING btree ("session_id","started_at","cursor");--> statement-breakpoint
CREATE INDEX "commands_start_row" ON "commands" USING btree ("start_row");--> statement-breakpoint
CREATE INDEX "commands_started" ON "commands" USING btree ("started_at");--> statement-breakpoint
CREATE INDEX "commands_actor" ON "commands" USING btree (lower("actor_name"),"started_at");--> statement-breakpoint
CREATE INDEX "commands_text" ON "commands" USING gin ("command" gin_trgm_ops);--> statement-breakpoint
CREATE INDEX "recordings_time" ON "recordings" USING btree ("time");--> statement-breakpoint
CREATE INDEX "passages_showing" ON "passages" USING btree ("recording_id") WHERE "passages"."showing";--> statement-breakpoint
CREATE INDEX "passages_text" ON "passages" USING gin ((array["shelf"]),"body" gin_trgm_ops) WITH (gin_pending_list_limit=512);--> statement-breakpoint
CREATE INDEX "shelves_recording" ON "shelves" USING btree ("recording_id","number");--> statement-breakpoint
CREATE INDEX "shelves_newest" ON "shelves" USING btree ("end_time");--> statement-breakpoint
CREATE INDEX "audit_session_at" ON "audit" USING btree ("session_id","at","id");--> statement-breakpoint
CREATE INDEX "audit_milestones" ON "audit" USING btree ("session_id","id") WHERE outcome = 'ok' and action in ('recording.start', 'recording.end', 'recording.erase', 'recording.delete', 'recording.expire');--> statement-breakpoint
CREATE INDEX "audit_milestones_order" ON "audit" USING btree ("id") WHERE outcome = 'ok' and action in ('recording.start', 'recording.end', 'recording.erase', 'recording.delete', 'recording.expire');--> statement-breakpoint
CREATE INDEX "sessions_name" ON "sessions" USING btree ("name");