import pytest

from engine.files import Source
from tui.store.drafts import Draft, drafts


@pytest.fixture
def two_copies():
    """Two editors that have opened the same draft."""
    source = Source.read(Draft(Source("cliff")).write(b"as opened"))
    return Draft(source), Draft(source)


def stored():
    return {path.name: path.read_bytes() for path in drafts()}


def test_two_copies_that_edit_one_draft_each_keep_their_edits(two_copies):
    first, second = two_copies
    for number in (1, 2):
        first.write(b"first %d" % number)
        second.write(b"second %d" % number)
    assert stored() == {"cliff-edit.toml": b"first 2", "cliff-edit-2.toml": b"second 2"}


def test_discarding_a_draft_spares_the_other_copys_edits(two_copies):
    first, second = two_copies
    first.write(b"first")
    second.discard()
    assert stored() == {"cliff-edit.toml": b"first"}


def test_edits_are_kept_after_the_other_copy_discards_the_draft(two_copies):
    first, second = two_copies
    first.discard()
    second.write(b"second")
    assert stored() == {"cliff-edit.toml": b"second"}
