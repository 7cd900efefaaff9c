from skilldesk.stack.topics import topics, with_implied


def test_all_that_a_topic_implies_is_listed():
    assert with_implied(topics()) == set(topics())


def test_a_topic_implies_what_its_parents_do():
    assert {"React", "JavaScript", "Mobile development"} < with_implied(["Expo"])
