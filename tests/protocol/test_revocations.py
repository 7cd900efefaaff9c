from skilldesk.protocol.revocations import Revocations


def test_only_a_stamp_that_is_new_changes_what_is_known():
    known = Revocations()
    for withdrawn, stamps, stands in [
        (True, ["revoke"], True),
        # A backup from before the revocation, and then the undo that a person made.
        (False, [], True),
        (False, ["revoke", "undo"], False),
        # An old copy of the export.
        (True, ["revoke"], False),
        (True, ["revoke", "undo", "again"], True),
        # A backup from between the two revocations.
        (False, ["revoke", "undo"], True),
    ]:
        known.merge({"slides": ["digest"]} if withdrawn else {}, {"digest": stamps} if stamps else {})
        assert bool(known.standing) == stands, stamps


def test_a_reopening_that_an_accepted_backup_lacks_counts_only_if_it_is_seen_again():
    known = Revocations()
    known.merge({}, {"digest": ["revoke", "undo"]})
    known.fall_back_to({"slides": ["digest"]}, {"digest": ["revoke"]})
    assert list(known.standing) == ["digest"]
    known.merge({}, {"digest": ["revoke", "undo"]})
    assert known.standing == {}
