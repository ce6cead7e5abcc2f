import pytest

from engine.errors import InputError
from tui.cli.launch import read_command
from tui.lessons import checked_lesson, shipped_lessons
from tui.route import Route

LESSON = 'title = "Mine"\n[[prompt]]\nopen = "step lake.txt"\ntext = "See [b] this."\n'


@pytest.fixture
def lesson_file(tmp_path):
    (tmp_path / "lake.txt").write_text("SF\nFG\n")

    def write(text):
        (tmp_path / "mine.toml").write_text(text)
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize(("key", "lesson"), [*enumerate(shipped_lessons(), 5)])
def test_lesson_ends_for_someone_who_does_what_it_says(drive, key, lesson):
    async def script(user):
        await user.press(str(key), drawn=False)
        for prompt in lesson.prompts:
            assert ("panel on the right" in prompt.text) <= ("V(s) ←" in user.text)
            assert ("table" in prompt.text) <= ("return steps" in user.words)
            assert prompt.text in " ".join(user.text.replace("▌", "").split())
            keys = {"": "greater_than_sign", "arrows": "up"}.get(prompt.until, prompt.until)
            await user.press(f"{keys} " * prompt.times, drawn=False)
        assert user.app.lesson is None

    drive("", script)


def test_teachers_lesson_finds_its_files_beside_it(drive, lesson_file):
    async def script(user):
        await user.until("lake.txt")
        assert "See [b] this." in user.text

    drive(Route("home", checked_lesson(lesson_file(LESSON), read_command)), script)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("text =", "txet =", "Did you mean 'text'"),
        ('"Mine"', "3", "title must be text"),
        ('"Mine"', '"Mine', "line 1"),
        ("step", "solve", "no screen to open 'solve'"),
        ("lake.txt", "clif", "prompt 1: There is no problem or file 'clif'"),
        ("lake.txt", "--gama 1", "--gama"),
        ("lake.txt", "--help", "--help"),
        ("lake.txt", "'", "quote is not closed"),
        ('open = "step lake.txt"', "", "needs a first"),
    ],
)
def test_wrong_lesson_is_refused_before_it_begins(lesson_file, old, new, message):
    with pytest.raises(InputError, match=message):
        checked_lesson(lesson_file(LESSON.replace(old, new)), read_command)


def test_lesson_cannot_have_a_module_imported(drive, lesson_file, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    lesson = checked_lesson(
        lesson_file(LESSON.replace("lake.txt", "gym:planted:X-v0")), read_command
    )

    async def script(user):
        await user.until(lambda: user.app.refusal)

    drive(Route("home", lesson), script)
    assert not (tmp_path / "ran").exists()
