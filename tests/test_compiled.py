"""What is compiled is vectorised, is never stale, stays in bounds, and is all that a plain fit imports."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba import types

import halfmax as hm
from halfmax.kernel import cache, pipeline
from halfmax.kernel.elementary import where
from halfmax.kernel.rows import rows


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86 assembly")
def test_a_kernel_has_no_scalar_arithmetic_and_calls_no_library():
    kernel = numba.cfunc(types.none(types.intp, *[rows] * 3), **pipeline.OPTIONS)(
        hm.models()["4pl"].spec.kernels.columns
    )
    assembly = kernel._library.get_asm_str()
    assert len(re.findall(r"(?:mul|add|sub|fn?madd\d+)pd", assembly)) > 20
    assert not re.search(r"(?:mul|div|fn?madd\d+)sd\b|\b(?:exp|log)\b", assembly)


@pytest.mark.parametrize("changed", ["kernel/elementary.py", "solver/step.py", "solver/blocks/__init__.py"])
def test_a_change_to_anything_that_compiled_code_calls_moves_the_cache(changed, tmp_path, monkeypatch):
    package = Path(cache.__file__).parents[1]
    shutil.copytree(package, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "kernel" / "cache.py"))
    assert cache.cache_folder.__wrapped__() == cache.cache_folder()
    with (tmp_path / changed).open("a") as file:
        file.write("# an upgrade\n")
    assert cache.cache_folder.__wrapped__() != cache.cache_folder()


def test_a_built_in_fit_imports_no_algebra_tables_or_plots():
    script = (
        "import sys, halfmax as hm; print(hm.fit('4pl', [1, 2, 4, 8, 16, 32], [9, 8.8, 7, 3, 1.1, 1]));"
        "assert not {'sympy', 'polars', 'matplotlib', 'typer', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_second_process_compiles_nothing():
    """Among what it loads is a function that calls others by their symbols."""
    script = (
        "import halfmax as hm; from numba.core import event\n"
        "with event.install_recorder('numba:run_pass') as passes:\n"
        "    text = repr(hm.fit('4pl', [1, 2, 4, 8, 16, 32], [9, 8.8, 7, 3, 1.1, 1]))\n"
        "print(len(passes.buffer), text)"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]).split(maxsplit=1) for _ in range(2))
    assert second == [b"0", first[1]]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86 assembly")
def test_a_choice_between_new_and_old_is_no_masked_store():
    def update(n, new, old):
        for i in range(n):
            old[i] = where(new[i] > 0.0, new[i], old[i])

    assembly = numba.cfunc(types.none(types.intp, rows, rows), **pipeline.OPTIONS)(update)._library.get_asm_str()
    assert "maskmov" not in assembly and "cmp" in assembly


@pytest.mark.slow
def test_compiled_code_stays_within_its_blocks():
    """A kernel that is called by address cannot raise, so its error is only printed."""
    script = Path(__file__).with_name("bounds_checked.py")
    checks = {"NUMBA_BOUNDSCHECK": "1", "MALLOC_PERTURB_": "190"}  # with which glibc fills new memory with rubbish
    run = subprocess.run([sys.executable, script], env=os.environ | checks, capture_output=True)
    assert (run.returncode, run.stderr.decode()) == (0, "")
