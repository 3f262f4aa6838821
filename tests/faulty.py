"""Estimators that misbehave as half-finished ones do."""

import ctypes
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

_kept = []


class Faulty(LinearDiscriminantAnalysis):
    def __init__(self, fault=None, seconds=0.0, log=None):
        super().__init__()
        self.fault, self.seconds, self.log = fault, seconds, log

    def fit(self, X, y):
        if self.log:
            with Path(self.log).open("a") as log:
                print(os.getpid(), file=log)
        time.sleep(self.seconds)
        super().fit(X, y)
        match self.fault:
            case "raises":
                raise RuntimeError("half finished")
            case "exits":
                sys.exit(3)
            case "segfaults":
                ctypes.string_at(0)
            case "allocates":
                np.ones(2**57)
            case "is_killed":  # as by the kernel, when memory runs out
                os.kill(os.getpid(), signal.SIGKILL)
            case "hangs_in_c":  # with the interpreter's lock held
                re.match(r"(a+)+$", "a" * 60 + "b")
            case "forks_and_dies":
                multiprocessing.get_context("fork").Process(target=time.sleep, args=(40,)).start()
                os.kill(os.getpid(), signal.SIGKILL)
            case "waits_for_a_program":
                program = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
                Path("program.pid").write_text(str(program.pid))
                program.wait()
            case "leaves_a_program_and_dies":
                program = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
                Path("program.pid").write_text(str(program.pid))
                os.kill(os.getpid(), signal.SIGKILL)
            case "uses_a_pool":
                with multiprocessing.Pool(1) as pool:
                    assert pool.map(abs, [-1]) == [1]
            case "keeps_a_semaphore":  # which multiprocessing reports as leaked if its process is killed
                _kept.append(multiprocessing.get_context("spawn").Lock())
            case "is_noisy":
                print("chatter")
                os.write(2, b"chatter")
                warnings.warn("mind the gap", stacklevel=1)
            case "changes_input":
                X[:], y[:] = 0, 0
        return self

    def predict(self, X):
        y_pred = super().predict(X)
        if self.fault == "changes_input":
            X[:] = 0
        return {"nan": y_pred * np.nan, "shape": y_pred[1:], "label": y_pred + 7}.get(self.fault, y_pred)
