"""Collections, the fleet, suggestions and picks in the app."""

from playwright.sync_api import expect

from skilldesk.fleet.check_ins import take_check_in
from skilldesk.protocol.check_in import CheckIn, monday_of
from skilldesk.store.tables import now


def test_from_a_suggested_collection_to_proof_that_a_revocation_arrived(cli, queued, open_app, desk):
    def check_in(label, serial, held):
        identity, picks = label.encode().hex()[:32].ljust(32, "0"), {monday_of(now().date()): {"pg-migrate": 4}}
        said = CheckIn(
            folder=identity, machine=identity, serial=serial, label=label, sequence=1, held=held, picks=picks
        )
        take_check_in(desk.db, said, 10)

    cli("profile", "say", "We use PostgreSQL and Docker")
    cli.admit("docker-slim")
    tab = open_app(f"/?candidate={cli.waiting('pg-migrate')['id']}")
    tab.press("a")
    tab.dialog.get_by_text("postgresql (suggested)").click()
    tab.settle()
    tab.click("Yes, admit")
    tab.shows("Admitted pg-migrate", ".message")

    tab.go("Register")
    tab.tab("Collections")
    tab.click("Add to docker")
    tab.confirm("Added 1 entry to the new collection docker")
    assert cli.json("collection") == [
        {"name": "docker", "entries": ["docker-slim"]},
        {"name": "postgresql", "entries": ["pg-migrate"]},
    ]
    tab.click("Remove the collection")
    tab.confirm("Removed the collection docker")

    for label in ("ana", "<b>bo</b>"):
        check_in(label, 1, {row["name"]: row["digest"][:16] for row in cli.json("list")})
    tab.go("Team")
    tab.tab("Use")
    expect(tab.page.locator(".rows tr", has_text="pg-migrate")).to_contain_text("8")
    cli("revoke", "pg-migrate", "--yes")
    check_in("ana", 2, {})
    tab.tab("Laptops")
    tab.shows("2 laptops")
    tab.page.goto(f"{tab.url}/team?tab=laptops&entry=pg-migrate")
    tab.shows("gone from 1 of 2; <b>bo</b> has not synced since")

    tab.tab("Suggestions")
    tab.fill("A skill's address", str(queued))
    tab.fill("Why the team should have it", "It is mine")
    tab.click("Suggest")
    tab.shows("Suggest owner/repo", ".message")
    tab.fill("A skill's address", "acme/kit")
    tab.click("Suggest")
    tab.shows("It is mine", ".rows")
