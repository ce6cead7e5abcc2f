from engine.debugger.dials import dials_of
from engine.files import Source
from engine.runs.run import Run
from engine.runs.spec import RunSpec


def test_maze_with_a_legend_has_its_dials():
    spec = RunSpec(Source("maze.txt", b"#####\n#S.G#\n#####\n"), "vi")
    assert [dial.name for dial in dials_of(spec, Run(spec).problem)][:2] == ["gamma", "slip"]
