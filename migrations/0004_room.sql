CREATE TABLE "layouts" (
	"workspace_id" text NOT NULL,
	"user_id" text NOT NULL,
	"layout" text NOT NULL,
	CONSTRAINT "layouts_workspace_id_user_id_pk" PRIMARY KEY("workspace_id","user_id")
);
--> statement-breakpoint
ALTER TABLE "layouts" ADD CONSTRAINT "layouts_member" FOREIGN KEY ("workspace_id","user_id") REFERENCES "public"."members"("workspace_id","user_id") ON DELETE cascade ON UPDATE no action;