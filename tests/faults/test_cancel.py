import sys
import threading

from aftermath import earlier_outputs, refused
from running import Feedback

_RELAYS = "progress.py", "run.py", "blocks.py"


class Impatient(Feedback):
    """Lists the phases, which are the functions that look for cancel, and cancels on reaching one."""

    def __init__(self, phase=None):
        super().__init__()
        self.phase, self.phases = phase, set()

    def isCanceled(self):
        frame = sys._getframe(1)
        waiting = frame.f_back.f_back.f_code.co_name == "_wait"  # which a quick job never comes to
        while frame.f_code.co_filename.endswith(_RELAYS) and frame.f_code.co_name != "finish":
            frame = frame.f_back
        if not waiting:
            self.phases.add((frame.f_code.co_filename, frame.f_code.co_name))
        return self.phase in self.phases


def test_cancel_in_each_phase(job, tmp_path):
    whole = Impatient()
    job.run(tmp_path / "whole", feedback=whole)
    assert len(whole.phases) >= 3
    out = earlier_outputs(job, tmp_path / "out")
    for phase in whole.phases:
        with refused("^Cancelled. Nothing was written.$", out, tmp_path / "in"):
            job.run(out, feedback=Impatient(phase))
        assert not [thread for thread in threading.enumerate() if thread.name.startswith("terrasift")]
