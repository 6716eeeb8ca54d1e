"""A damaged cache heals, and a cache or disk that cannot be written costs no traceback."""

import os
import subprocess
import sys

import pytest

from halfmax.kernel import cache

PREDICT = """
import halfmax as hm
from numba import types
from halfmax.kernel.compiler import address
from halfmax.kernel.rows import rows
model = hm.Model("A*exp(-k*x)")
assert address(model.spec.kernels.columns, types.none(types.intp, rows, rows, rows))
print(model.module.mean(2.0, 3.0, 0.5))
"""


def run(folder, *command, **how):
    environment = os.environ | {"HALFMAX_CACHE_DIR": str(folder)}
    return subprocess.run([sys.executable, "-c", *command], env=environment, text=True, stderr=subprocess.PIPE, **how)


def predicted(folder):
    done = run(folder, PREDICT, stdout=subprocess.PIPE, check=True)
    assert float(done.stdout) == pytest.approx(3 / 2.718281828459045)
    return done.stderr


def test_damaged_files_are_made_again(tmp_path):
    predicted(tmp_path)
    files = sorted(tmp_path.glob("*/*"))
    assert len(files) == 2  # the formula's source and its compiled code
    for damage in (lambda content: b"", lambda content: content[: len(content) // 2]):
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        assert predicted(tmp_path) == ""
        assert sorted(tmp_path.glob("*/*")) == files
        assert all(len(file.read_bytes()) > 1000 for file in files)


def test_a_changed_byte_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    cache.save("name", b"content")
    assert cache.load("name") == b"content"
    (tmp_path / "name").write_bytes((tmp_path / "name").read_bytes().replace(b"tent", b"tant"))
    assert cache.load("name") is None


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert predicted(tmp_path / "file" / "cache").count("Set HALFMAX_CACHE_DIR") == 1


def test_another_processor_has_another_folder(monkeypatch):
    monkeypatch.setattr(cache, "_processor", lambda: ("pentium", "+mmx"))
    assert cache.cache_folder.__wrapped__() != cache.cache_folder()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk():
    with open("/dev/full", "w") as full:
        done = run(cache.cache_folder().parent, "from halfmax.cli import main; main()", "models", stdout=full)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Cannot write the output") and done.stderr.count("\n") == 1


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_file_that_does_not_fit_leaves_nothing(tmp_path, ending):
    script = (
        "import resource, sys, numpy, polars, halfmax.files as files;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096));"
        "files.write_table(polars.DataFrame({'x': numpy.sin(numpy.arange(9999))}), sys.argv[1])"
    )
    last = run(tmp_path, script, tmp_path / f"out.{ending}").stderr.splitlines()[-1]
    assert "InputError: Cannot write" in last and "Free some space" in last
    assert not list(tmp_path.iterdir())
