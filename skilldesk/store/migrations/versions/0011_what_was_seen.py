"""A decision's findings and who may read its reason, suggestions that wait, deciders' spend, and use."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Date, ForeignKeyConstraint, Integer, String, column, false, table

from skilldesk.store.migration_steps import Time, add_column, create_table, is_sqlite

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    add_column("decision", "findings", JSON, "[]")
    add_column("decision", "shares_reason", Boolean, false())
    add_column("suggestion", "awaits_curator", Boolean, false())
    add_column("suggestion", "may_be_private", Boolean, false())
    add_column("machinepicks", "decider_usd", JSON, "{}")
    add_column("machinepicks", "uses", JSON, "{}")
    op.add_column("machinepicks", Column("first_use", Date))
    add_column("laptop", "committed", JSON, "[]")
    _give_groups_their_lists()
    add_column("candidate", "filed_under", String, "")
    add_column("candidate", "promise", Integer, "0")
    op.create_index("ix_candidate_filed", "candidate", ["state", "filed_under", "promise"])
    op.create_index("ix_candidate_name", "candidate", ["name"])
    add_column("source", "about", String, "")
    for name in ("pushed_at", "changed_at", "due_at"):
        op.add_column("source", Column(name, Time))
    add_column("entry", "not_for", JSON, "[]")
    add_column("verdict", "is_set_aside", Boolean, false())
    # The versions that a skill is for are now among its subjects.
    op.execute("ALTER TABLE candidate DROP COLUMN acts_on")
    _mark_verdicts_set_aside()
    _complete_run_reports()
    _read_skills_again()


def _give_groups_their_lists() -> None:
    """SQLite cannot change a primary key, so the table is made again."""
    op.execute("CREATE TABLE old_slot AS SELECT day, position, candidate_id, why FROM slot")
    op.drop_table("slot")
    create_table(
        "slot",
        ForeignKeyConstraint(["candidate_id"], ["candidate.id"], ondelete="CASCADE"),
        primary_key=("day", "list_of", "position"),
        indexed=("candidate_id",),
        day=String,
        position=Integer,
        candidate_id=Integer,
        why=String,
        list_of=String,
        collection=String,
        need=String,
        rejections=Integer,
    )
    op.execute("INSERT INTO slot SELECT *, '', '', '', 0 FROM old_slot")
    op.drop_table("old_slot")


def _mark_verdicts_set_aside() -> None:
    """Verdicts refuse every update, so their trigger is lifted for this one."""
    mark = "UPDATE verdict SET is_set_aside = true WHERE failure LIKE 'it is set aside, since its text alone is%'"
    if is_sqlite():
        trigger = op.get_bind().exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = 'verdict_no_update'")
        restore = trigger.scalar_one()
        op.execute("DROP TRIGGER verdict_no_update")
    else:
        restore = "ALTER TABLE verdict ENABLE TRIGGER verdict_no_update"
        op.execute("ALTER TABLE verdict DISABLE TRIGGER verdict_no_update")
    op.execute(mark)
    op.execute(restore)


def _complete_run_reports() -> None:
    """Reports from format 1 lack the judge's model, why it left some unjudged, and the list of errors."""
    runs = table("run", column("id"), column("report", JSON))
    for number, report in op.get_bind().execute(runs.select()).all():
        judge = report.get("judge")
        if not judge:
            continue
        if judge["judged_by"] != "local":
            judge.setdefault("model", judge["judged_by"])
        if judge["left"]:
            cap = "The daily cap is reached." if judge["over_budget"] else ""
            judge.setdefault("why_left", judge["error"] or cap)
        if judge["error"] and not report.get("errors"):
            report["errors"] = [{"stage": "judge", "reason": judge["error"]}]
        op.execute(runs.update().filter_by(id=number).values(report=report))


def _read_skills_again() -> None:
    """Files of logins are left out, and more licences and plugins are found. The next crawl brings these."""
    names = (".env", ".env.%", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials")
    has_name = " OR ".join(f"'/' || path LIKE '%/{name}'" for name in names)
    live = "('waiting', 'snoozed', 'admitted')"
    digests = f"SELECT digest FROM revisionfile WHERE {has_name}"
    is_affected = f"digest IN ({digests}) OR licence IN ('', 'BUSL-1.1')"
    is_affected += " OR (state != 'admitted' AND source_id IN (SELECT id FROM source WHERE standing = 'watched'))"
    skills = f"SELECT skill_id FROM candidate WHERE state IN {live} AND ({is_affected})"
    op.execute(f"UPDATE source SET fingerprint = '' WHERE id IN (SELECT source_id FROM skill WHERE id IN ({skills}))")
    op.execute(f"UPDATE skill SET version = '' WHERE id IN ({skills})")
