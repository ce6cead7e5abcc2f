from tui.workers.runner import in_background


def test_a_fault_in_a_call_from_a_worker_is_shown(drive, monkeypatch):
    async def script(user):
        shown = []
        monkeypatch.setattr(user.app, "notify", lambda text, **_: shown.append(text))
        in_background(lambda: 0, lambda zero: 1 / zero)
        await user.until(lambda: shown)
        return shown

    [message] = drive("step", script)
    assert message.startswith("Something went wrong inside mdp-tui: ZeroDivisionError")
